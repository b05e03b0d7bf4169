// Finding text anywhere in the open file.

import { address, adjust, watch } from "../shell/address.js";
import { $, debounced } from "../shell/dom.js";
import { get, latest } from "../shell/server.js";
import { setMatches } from "./marks.js";
import { show as showPage } from "./reader.js";

const [bar, toggle] = [$("#find"), $("#show-find")];
const input = $("input", bar);
let found = { matches: [] };

const currentMatch = () => found.matches.findIndex(({ mark }) => mark === address.mark);

const find = latest(async (signal) => {
  const [text, hadMatches] = [address.find, found.matches.length > 0];
  setOpen(Boolean(text) || bar.contains(document.activeElement));
  if (document.activeElement !== input) input.value = text ?? "";
  found = text?.trim()
    ? await get(`documents/${address.doc}/matches?${new URLSearchParams({ text })}`, { signal })
    : { matches: [] };
  setMatches(found.matches.map(({ mark }) => mark));
  if (found.matches.length && currentMatch() < 0)
    goTo(found.matches.find(({ page }) => page >= (address.page ?? 1)) ?? found.matches[0]);
  else if (found.matches.length || hadMatches) showPage();
  showCount();
});

function showCount() {
  const [total, at] = [`${found.matches.length}${found.capped ? "+" : ""}`, currentMatch()];
  const count = at < 0 ? `${total} found` : `${at + 1} of ${total}`;
  $("[role=status]", bar).textContent = found.matches.length ? count : address.find ? "Not in this file" : "";
}

const goTo = ({ page, mark }) => adjust({ page, mark, box: "", time: "" });

function step(by) {
  const { matches } = found;
  if (matches.length) goTo(matches.at((Math.max(currentMatch(), by < 0 ? 0 : -1) + by) % matches.length));
}

function setOpen(isOpen) {
  bar.hidden = !isOpen;
  toggle.ariaPressed = isOpen;
}

function open() {
  setOpen(true);
  input.focus();
  input.select();
}

function close() {
  $("#sheet").focus({ preventScroll: true });
  setOpen(false);
  adjust({ find: "", ...(currentMatch() >= 0 && { mark: "" }) });
}

watch(["doc", "find"], find);
watch(["mark"], showCount);

toggle.onclick = () => (bar.hidden ? open() : close());
input.oninput = debounced(() => bar.hidden || adjust({ find: input.value }));
$("button", bar).onclick = () => step(-1);
bar.onsubmit = (event) => {
  event.preventDefault();
  if (input.value === (address.find ?? "")) step(1);
  else adjust({ find: input.value });
};
bar.onkeydown = (event) => {
  if (event.key !== "Escape") return;
  event.stopPropagation();
  close();
};
$("#reader").addEventListener("keydown", (event) => {
  if (event.key !== "f" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  open();
});
