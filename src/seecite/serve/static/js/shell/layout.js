// Which panes and views are on show.

import { address, bind, watch } from "./address.js";
import { $, $$, icon } from "./dom.js";

const VIEWS = ["ask", "search", "table", "map"];

export const narrow = matchMedia("(width < 56rem)");
export const currentView = () => (VIEWS.includes(address.view) ? address.view : "ask");
export const textBox = () => $$("main .view:not([hidden]) :is(textarea, input)").find((box) => box.checkVisibility());

/** The reader may cover the view, and on a small screen so may the side pane. Going to the view uncovers it. */
export const uncovered = (changes) => ({ wide: "", ...(narrow.matches && { side: "", doc: "" }), ...changes });

for (const each of $$("[data-icon]")) {
  each.prepend(icon(each.dataset.icon));
  if (each.ariaLabel) each.title = each.ariaLabel;
}
for (const anchor of $$("a[data-go]")) {
  bind(anchor, () => uncovered(Object.fromEntries(new URLSearchParams(anchor.dataset.go))));
}

function arrange() {
  const [view, list] = [currentView(), address.side === "conversations" ? "conversations" : "files"];
  document.body.dataset.pane = address.doc ? "reader" : address.side ? "side" : "main";
  for (const name of VIEWS) $(`#view-${name}`).hidden = name !== view;
  for (const name of ["files", "conversations"]) $(`#${name}`).hidden = name !== list;
  const onSide = narrow.matches && address.side;
  markCurrent($$("#top nav a"), onSide ? 0 : 1 + VIEWS.indexOf(view));
  markCurrent($$("#side .segments a"), list === "files" ? 0 : 1);
  $("#widen").ariaPressed = document.body.classList.toggle("wide", Boolean(address.doc && address.wide));
  // The pane that fills the screen is its main content.
  for (const name of ["side", "reader"])
    $(`#${name}`).role = (narrow.matches || address.wide) && document.body.dataset.pane === name ? "main" : null;
}

watch(["view", "side", "doc", "wide"], arrange);
narrow.onchange = arrange;

watch(["view"], () => narrow.matches || textBox()?.focus({ preventScroll: true }));

function markCurrent(anchors, current) {
  anchors.forEach((anchor, at) => {
    anchor.ariaCurrent = at === current ? "page" : null;
  });
}

$("#skip").onclick = () => textBox()?.focus();
