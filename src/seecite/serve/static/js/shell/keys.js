// Shortcuts that work anywhere outside a text box.

import { $ } from "./dom.js";
import { textBox } from "./layout.js";

export const isTyping = (event) => event.target.matches("input:not([type=checkbox]), textarea, select, video, audio");

addEventListener("keydown", (event) => {
  if (event.key !== "/" || isTyping(event) || $("dialog[open]")) return;
  event.preventDefault();
  textBox()?.focus();
});
