// Asking about what is selected in the reader: some words, a region of a page, or the whole file.

import { askAbout, focusOn } from "../conversation/composer.js";
import { address, watch } from "../shell/address.js";
import { $, element } from "../shell/dom.js";
import { at } from "./picture.js";
import { shown } from "./reader.js";

const [LONGEST_QUOTE, SMALLEST_REGION] = [1000, 0.02];
const [sheet, offer, picker] = [$("#sheet"), $("#ask-selection"), $("#pick-region")];
const outline = element("div.mark.picked");
let selection = null;

/** Show the button for asking, under a rectangle on screen. */
function propose(proposed, { left, right, bottom }) {
  selection = { document: address.doc, ...proposed };
  offer.hidden = false;
  const frame = $("#reader-body").getBoundingClientRect();
  const clamped = (value, most) => `${Math.min(Math.max(value, 8), most - 8)}px`;
  offer.style.left = clamped((left + right - offer.offsetWidth) / 2 - frame.left, frame.width - offer.offsetWidth);
  offer.style.top = clamped(bottom - frame.top + 10, frame.height - offer.offsetHeight);
}

function withdraw() {
  offer.hidden = true;
  outline.remove();
  selection = null;
}

function setPicking(isOn) {
  picker.ariaPressed = isOn;
  sheet.classList.toggle("picking", isOn);
}

document.addEventListener("selectionchange", () => {
  const selected = getSelection();
  const range = selected.isCollapsed ? null : selected.getRangeAt(0);
  const start = range?.startContainer;
  const holder = (start instanceof Element ? start : start?.parentElement)?.closest("#sheet [data-item]");
  const quote = String(selected).replace(/\s+/g, " ").trim().slice(0, LONGEST_QUOTE).toWellFormed();
  if (holder && quote) {
    outline.remove();
    propose({ item: Number(holder.dataset.item), quote, label: `“${quote}”` }, range.getBoundingClientRect());
  } else if (!selection?.box && document.activeElement !== offer) withdraw();
});

// With a mouse, a drag that starts between the words picks a region. A finger needs the button, or it would scroll.
sheet.onpointerdown = (down) => {
  if (selection?.box) withdraw();
  const page = down.target.closest(".page");
  const isBetweenWords = down.pointerType === "mouse" && !down.target.matches(".words span");
  if (!page || down.button || !(isBetweenWords || picker.ariaPressed === "true")) return;
  down.preventDefault();
  getSelection().removeAllRanges();
  page.setPointerCapture(down.pointerId);
  const [x, y] = pointOn(page, down);
  let box = [x, y, x, y];
  page.onpointermove = (move) => {
    const [toX, toY] = pointOn(page, move);
    box = [Math.min(x, toX), Math.min(y, toY), Math.max(x, toX), Math.max(y, toY)];
    page.append(at(outline, box));
  };
  page.onlostpointercapture = () => {
    page.onpointermove = null;
    if (box[2] - box[0] < SMALLEST_REGION || box[3] - box[1] < SMALLEST_REGION / 2) return withdraw();
    setPicking(false);
    const label = `A region of ${[shown.name, shown.position].filter(Boolean).join(", ")}`;
    propose({ item: Number(page.dataset.item), box, label }, outline.getBoundingClientRect());
  };
};

function pointOn(page, { clientX, clientY }) {
  const { left, top, width, height } = page.getBoundingClientRect();
  return [(clientX - left) / width, (clientY - top) / height].map((share) => Math.min(Math.max(share, 0), 1));
}

offer.onpointerdown = (event) => event.preventDefault(); // A press would otherwise clear the selection.
offer.onclick = () => {
  const taken = selection;
  getSelection().removeAllRanges();
  withdraw();
  askAbout(taken);
};
picker.onclick = () => setPicking(picker.ariaPressed !== "true");
$("#ask-file").onclick = () => focusOn({ in: address.doc });

watch(["doc", "page", "zoom", "text"], () => {
  withdraw();
  setPicking(false);
});
