// The reader: showing the page that the address names, at its mark, and turning and zooming it.

import { address, adjust, go, watch } from "../shell/address.js";
import { $, $$, afterFrame, button, element, fill, icon, problem } from "../shell/dom.js";
import { isTyping } from "../shell/keys.js";
import { narrow } from "../shell/layout.js";
import { get, latest, onRefusal } from "../shell/server.js";
import { watchFiles } from "../shell/status.js";
import { addBlocks } from "./flow.js";
import { markedItem } from "./marks.js";
import { edgeFor, forgetPages, isRecording, pageOf } from "./pages.js";
import { drawPicture } from "./picture.js";
import { drawRecording } from "./recording.js";

const ZOOMS = [0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4];
const LEGIBLE_WIDTH = 760;
const [reader, sheet, pager] = [$("#reader"), $("#sheet"), $("#pager")];
const [previous, next] = $$("button", pager);
let opener = null;
let drawnAt = null;

/** The page on show. */
export let shown = null;

const pageNumber = () => Math.max(Math.trunc(address.page) || 1, 1);
const hasPictures = (page) => page.pieces.some(({ image }) => image);

/** A phone opens a marked page large enough to read. */
function zoom(page) {
  const isMarkedOnPhone =
    narrow.matches &&
    page &&
    hasPictures(page) &&
    !address.text &&
    page.pieces[0].words.length &&
    (address.mark || address.box);
  return Math.min(
    Number(address.zoom) || (isMarkedOnPhone ? Math.max(LEGIBLE_WIDTH / sheet.clientWidth, 1) : 1),
    ZOOMS.at(-1),
  );
}

export const show = latest(async (signal) => {
  if (!address.doc) return;
  const [doc, number] = [address.doc, pageNumber()];
  const edge = edgeFor(Math.max(sheet.clientWidth * zoom(), narrow.matches ? LEGIBLE_WIDTH : 0));
  sheet.ariaBusy = true;
  try {
    const page = await pageOf(doc, number, edge);
    signal.throwIfAborted();
    draw(page, number);
    afterFrame(() => {
      for (const near of [number + 1, number - 1]) if (near >= 1 && near <= page.pages) pageOf(doc, near, edge);
    });
  } catch (error) {
    signal.throwIfAborted();
    onRefusal(drawRefusal)(error);
  }
  sheet.ariaBusy = null;
});

function draw(page, number) {
  const place = [address.doc, number, address.mark, address.box, address.time, address.text, address.zoom].join();
  const [left, top] = [sheet.scrollLeft, sheet.scrollTop / sheet.scrollHeight];
  const isSamePage = drawnAt?.startsWith(`${address.doc},${number},`);
  const isOnlyZoomed = isSamePage && drawnAt !== place && !address.mark && !address.box;
  shown = page;
  drawBars(page, number);
  sheet.style.setProperty("--zoom", zoom(page));
  if (isRecording(page)) drawRecording(page, sheet);
  else
    fill(
      sheet,
      drawContent(page),
      number < page.pages && button(".turn-page", () => turn(1), "Next page", icon("right")),
    );
  if (drawnAt === place || isOnlyZoomed) sheet.scrollTo(left, top * sheet.scrollHeight);
  else scrollToMark();
  drawnAt = place;
  sheet.dataset.page = number;
}

function drawContent(page) {
  const flow = element("div.flow");
  flow.dataset.kind = page.kind;
  for (const piece of page.pieces) {
    if (piece.image && !(address.text && piece.blocks.length))
      flow.append(drawPicture(piece, [page.name, page.position].filter(Boolean).join(", ")));
    else if (piece.blocks) addBlocks(flow, piece);
  }
  flow.classList.toggle("paper", !$(":scope > .page:only-child", flow));
  return flow.children.length ? flow : element("p.note", {}, "This page is blank.");
}

function scrollToMark() {
  const item = markedItem();
  const [mark, start] = [$(".current", sheet), $(`.flow.paper [data-item="${item}"]`, sheet)];
  sheet.scrollTo(0, 0);
  if (mark) mark.scrollIntoView({ block: "center", inline: mark.offsetWidth > sheet.clientWidth ? "start" : "center" });
  else if (item !== shown.pieces[0]?.item) start?.scrollIntoView({ block: "start" });
}

function drawBars(page, number) {
  const printed = page.printed && `printed as ${page.printed}`;
  $("#reader-name").textContent = page.name;
  $("#reader-where").textContent = [page.folder, page.position, printed].filter(Boolean).join(" · ");
  $("#reader-tools").hidden = false;
  pager.classList.toggle("single", page.pages < 2);
  $("input", pager).value = number;
  $("span", pager).textContent = `of ${page.pages.toLocaleString()}`;
  previous.ariaDisabled = number <= 1;
  next.ariaDisabled = number >= page.pages;
  $("#as-text").hidden = $("#pick-region").hidden = !hasPictures(page);
  $("#as-text").ariaPressed = Boolean(address.text);
}

function drawRefusal(message) {
  [shown, drawnAt] = [null, null];
  $("#reader-name").textContent = "This cannot be shown";
  $("#reader-where").textContent = "";
  $("#reader-tools").hidden = true;
  fill(sheet, problem(message));
}

function turnTo(number) {
  if (shown && number >= 1 && number <= shown.pages)
    adjust({ page: number, mark: "", box: "", zoom: zoom(shown) !== 1 && zoom(shown) });
}

const turn = (step) => turnTo(pageNumber() + step);

function zoomBy(step) {
  const now = zoom(shown);
  adjust({ zoom: (step > 0 ? ZOOMS.find((each) => each > now) : ZOOMS.findLast((each) => each < now)) ?? now });
}

const close = () => go({ doc: "" });

watch(["doc"], () => {
  const [wasOpen, hadFocus] = [!reader.hidden, reader.contains(document.activeElement)];
  reader.hidden = !address.doc;
  [shown, drawnAt] = [null, null];
  fill(sheet);
  if (address.doc && !wasOpen) {
    opener = document.activeElement;
    sheet.focus({ preventScroll: true });
  }
  if (!address.doc && hadFocus) opener?.focus({ preventScroll: true });
});
watch(["doc", "page", "mark", "box", "time", "zoom", "text", "wide"], show);
watchFiles(async () => {
  forgetPages();
  if (!address.doc) return;
  // A page that has not changed is left alone, with whatever is selected on it.
  const content = (page) => JSON.stringify(page, (name, value) => (name === "image" ? undefined : value));
  if (content(await get(`documents/${address.doc}/pages/${pageNumber()}`).catch(() => null)) !== content(shown)) show();
});

previous.onclick = () => turn(-1);
next.onclick = () => turn(1);
pager.onsubmit = (event) => {
  event.preventDefault();
  turnTo(Math.min(Math.trunc($("input", pager).value), shown.pages));
};
$("#zoom-in").onclick = () => zoomBy(1);
$("#zoom-out").onclick = () => zoomBy(-1);
$("#as-text").onclick = () => adjust({ text: !address.text && "1" });
$("#widen").onclick = () => adjust({ wide: !address.wide && "1" });
$("#reader-close").onclick = close;

const KEYS = {
  ArrowLeft: () => turn(-1),
  ArrowRight: () => turn(1),
  "+": () => zoomBy(1),
  "=": () => zoomBy(1),
  "-": () => zoomBy(-1),
  Escape: close,
};

reader.addEventListener("keydown", (event) => {
  const isModified =
    event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key.startsWith("Arrow"));
  const scrollsSideways = event.key.startsWith("Arrow") && event.target.scrollWidth > event.target.clientWidth + 1;
  if (isTyping(event) || isModified || scrollsSideways || !KEYS[event.key]) return;
  event.preventDefault();
  KEYS[event.key]();
});
