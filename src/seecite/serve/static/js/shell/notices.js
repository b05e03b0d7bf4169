// Passing messages, questions in a dialog, and words for screen readers.

import { $, button, element, iconButton } from "./dom.js";

const SHOWN_MS = { plain: 4000, lasting: 20_000 };

/** `undo` is a function, which gets a button. */
export function notify(message, { undo, isProblem } = {}) {
  for (const other of [...$("#notices").children])
    if (!undo && other.firstChild.textContent === message) other.remove();
  const dismiss = () => notice.remove();
  const notice = element(
    isProblem ? "div.notice.failed" : "div.notice",
    {},
    element("span", {}, message),
    undo && button("", () => [dismiss(), undo()], "Undo"),
    iconButton("close", "Dismiss", dismiss),
  );
  $("#notices").append(notice);
  setTimeout(dismiss, undo || isProblem ? SHOWN_MS.lasting : SHOWN_MS.plain);
}

export function announce(words) {
  $("#announcer").textContent = words;
}

/** Resolves to the chosen one of `choices`, of which the first is the default, or to "" if it is cancelled. */
export function choose(title, content, choices) {
  const actions = choices.map((value, at) => element(at ? "button" : "button.primary", { value }, value));
  const cancel = button("", () => dialog.close(), "Cancel");
  const form = element(
    "form",
    { method: "dialog" },
    element("h2", {}, title),
    content,
    element("div.actions", {}, actions, cancel),
  );
  const dialog = element("dialog", { ariaLabel: title }, form);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

/** Resolves to the text that is typed, or to "" if it is cancelled. */
export async function askFor(title, label, action, properties) {
  const input = element("input", { required: true, ...properties });
  const chosen = choose(title, element("label", {}, label, input), [action]);
  input.select();
  return (await chosen) && input.value;
}
