// The box for asking. A photo or a selection goes with one question, and is then put away.

import { address, go, watch } from "../shell/address.js";
import { $, element, fill, icon, iconButton } from "../shell/dom.js";
import { uncovered } from "../shell/layout.js";
import { PhotoSlot } from "../shell/photo.js";
import { chosen } from "../shell/scope.js";
import { ask, runningTurn, stop, watchThread } from "./thread.js";

const [form, question] = [$("#composer"), $("#question")];
const photo = new PhotoSlot(form, form);
let about = null;

/** Make the next question about a selection: its `document` and `item`, with a `quote` or a `box`, and a `label`. */
export function askAbout(selection) {
  focusOn({});
  setAbout(selection);
}

/** Go to the box for asking, with these changes to the address. */
export function focusOn(changes) {
  go(uncovered({ view: "", ...changes }));
  question.focus();
}

function setAbout(selection) {
  about = selection;
  const remove = iconButton("close", "Remove the selection", () => setAbout(null));
  const chip =
    about && element("span.chip", {}, icon(about.box ? "region" : "quote"), element("span", {}, about.label), remove);
  fill($("#about"), chip);
}

function setText(words) {
  question.value = words;
  sessionStorage.setItem("draft", words);
}

form.onsubmit = async (event) => {
  event.preventDefault();
  const [words, image, selection] = [question.value.trim(), photo.url, about];
  if (!words || runningTurn()) return;
  const { label: _, ...place } = selection ?? {};
  setText("");
  photo.set(null);
  setAbout(null);
  try {
    await ask({ question: words, image, within: selection ? [] : chosen(), about: selection && place }, image);
  } catch (error) {
    if (error.name !== "AbortError" && !question.value) {
      setText(words);
      photo.set(image);
      setAbout(selection);
    }
    throw error;
  }
};

question.onkeydown = (event) => {
  if (event.key === "Escape") stop();
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  form.requestSubmit();
};
question.oninput = () => sessionStorage.setItem("draft", question.value);
question.value = sessionStorage.getItem("draft") ?? "";

watchThread(() => {
  $("#send").ariaDisabled = Boolean(runningTurn());
  question.placeholder = address.c ? "Ask a follow-up" : "Ask a question";
});
watch(["c"], () => {
  if (runningTurn()) return;
  photo.set(null);
  setAbout(null);
});
