// The open file's bookmarks or headings.

import { address, adjust, bind, watch } from "../shell/address.js";
import { $, element, fill } from "../shell/dom.js";
import { narrow } from "../shell/layout.js";
import { get, latest } from "../shell/server.js";

const [outline, toggle] = [$("#outline"), $("#show-outline")];

function drawSection({ title, level, address: place }) {
  const anchor = bind(element("a", { dir: "auto" }, title), () => ({ ...place, outline: !narrow.matches && "1" }));
  anchor.style.setProperty("--depth", Math.min(level - 1, 4));
  return element("li", {}, anchor);
}

watch(
  ["doc", "outline"],
  latest(async (signal) => {
    outline.hidden = !address.outline;
    toggle.ariaPressed = Boolean(address.outline);
    fill(outline);
    if (!address.outline) return;
    const sections = await get(`documents/${address.doc}/outline`, { signal });
    fill(
      outline,
      sections.length
        ? element("ul", {}, sections.map(drawSection))
        : element("p.note", {}, "This file has no headings."),
    );
  }),
);

toggle.onclick = () => adjust({ outline: !address.outline && "1" });
