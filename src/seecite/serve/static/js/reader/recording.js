// A recording, which plays beside what is said in it and what it shows.

import { address } from "../shell/address.js";
import { $, $$, button, element, fill, withMarks } from "../shell/dom.js";
import { clock, pictureUrl } from "../shell/places.js";
import { markedTime, rangesIn, shifted } from "./marks.js";

let player = null;
let soughtFor = null;

export function drawRecording(page, sheet) {
  if (!player?.isConnected || player.dataset.doc !== address.doc) {
    player = newPlayer(page);
    soughtFor = null;
    fill(
      sheet,
      element(
        "div.recording",
        {},
        element("div.player", {}, player),
        element("ol.transcript", { ariaLabel: "Transcript" }),
      ),
    );
  }
  const lines = page.pieces.flatMap((piece) =>
    piece.lines.filter(({ text }) => text).map((line) => drawLine(line, piece)),
  );
  fill($(".transcript", sheet), lines.length ? lines : element("li.note", {}, "Nothing is said or written in it."));
  const target = [address.time, address.mark].join();
  const start = address.mark ? $("mark.current", sheet)?.closest("li").dataset.start : markedTime()[0];
  if (target !== soughtFor && start !== undefined) player.currentTime = Number(start);
  soughtFor = target;
}

function newPlayer(page) {
  const made = element(page.kind, { src: `/api/documents/${address.doc}/media`, controls: true, preload: "metadata" });
  made.dataset.doc = address.doc;
  const captions = made.addTextTrack("captions", "Speech");
  for (const { start, end, text } of page.pieces.filter(({ spoken }) => spoken).flatMap(({ lines }) => lines)) {
    captions.addCue(new VTTCue(start, end, text.replaceAll("&", "&amp;").replaceAll("<", "&lt;")));
  }
  made.ontimeupdate = () => {
    for (const line of $$(".transcript li[data-start]")) {
      const isPlaying = line.dataset.start <= made.currentTime && made.currentTime < line.dataset.end;
      if (isPlaying && !line.matches(".playing") && !made.paused && !line.parentElement.matches(":hover"))
        line.scrollIntoView({ block: "nearest" });
      line.classList.toggle("playing", isPlaying);
    }
  };
  made.onerror = () => {
    const [start = 0, end = start] = markedTime();
    const frame =
      page.kind === "video" &&
      element("img", {
        src: pictureUrl({ document: address.doc, start, end }, 1000),
        alt: `The frame at ${clock(start)}`,
      });
    if (made.parentElement)
      fill(made.parentElement, frame, element("p.note", {}, "This browser cannot play this kind of recording."));
  };
  return made;
}

function drawLine({ start, end, text, offset }, { item, spoken }) {
  const [first, last] = markedTime();
  const ranges = shifted(rangesIn(item), offset);
  const isCited = start < Math.max(last, first + 0.01) && first < end;
  const play = () => {
    player.currentTime = start;
    player.play().catch(() => {}); // The player says if it cannot play.
  };
  const line = element(
    isCited ? "li.current" : "li",
    {},
    Object.assign(button(".as-link", play, clock(start)), { ariaLabel: `Play from ${clock(start)}` }),
    element("p", { dir: "auto" }, !spoken && element("span.badge", {}, "On screen"), withMarks(text, ranges)),
  );
  Object.assign(line.dataset, { start, end, item });
  return line;
}
