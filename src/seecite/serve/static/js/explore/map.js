// The map: a tile for each topic, as large as the topic and near those that are like it.

import { address, link, watch } from "../shell/address.js";
import { $, counted, element, fill, update } from "../shell/dom.js";
import { modelInUse } from "../shell/model.js";
import { call, get, latest } from "../shell/server.js";
import { watchFiles } from "../shell/status.js";
import "./topic.js";

const [WIDTH, AREA_A_TILE, LEAST_HEIGHT] = [56, 135, 16];
const tiles = $("#tiles");
const askedToTitle = new Set();
let wantsAllTitles = false;

/** Halve the topics by weight along the longer side, again and again. Sizes are in rem, for a typical width. */
function tiled(topics, [x, y, width, height]) {
  if (topics.length < 2) return topics.map((topic) => ({ ...topic, frame: [x, y, width, height] }));
  const across = width > 1.7 * height;
  const sorted = topics.toSorted((one, other) => one.position[across ? 0 : 1] - other.position[across ? 0 : 1]);
  const [first, second] = [sorted.slice(0, sorted.length >> 1), sorted.slice(sorted.length >> 1)];
  const share = weightOf(first) / weightOf(sorted);
  const [before, after] = across
    ? [
        [x, y, width * share, height],
        [x + width * share, y, width * (1 - share), height],
      ]
    : [
        [x, y, width, height * share],
        [x, y + height * share, width, height * (1 - share)],
      ];
  return [...tiled(first, before), ...tiled(second, after)];
}

// A root keeps the smallest tile large enough for its title.
const weightOf = (topics) => topics.reduce((sum, { items }) => sum + (items + 5) ** 0.4, 0);

function drawTile({ anchor, title, description, origin, files, position, frame: [x, y, width, height] }) {
  const tile = link(
    "",
    { topic: anchor },
    element("b", { dir: "auto" }, title),
    element("span", { dir: "auto" }, description),
    element("small", {}, files > 1 ? [counted(files, "file"), origin && `, mostly ${origin}`] : origin),
  );
  const item = element("li", { title }, tile);
  const hue = (Math.atan2(position[1] - 0.5, position[0] - 0.5) * 180) / Math.PI;
  item.style.cssText = `--x:${(100 * x) / WIDTH}%;--width:${(100 * width) / WIDTH}%;--y:${y}rem;--height:${height}rem;--hue:${hue}`;
  return item;
}

const show = latest(async (signal) => {
  $("#map").hidden = Boolean(address.topic);
  if (address.view !== "map" || address.topic) return;
  const topics = await get("topics", { signal });
  const height = Math.max((topics.length * AREA_A_TILE) / WIDTH, topics.length && LEAST_HEIGHT);
  tiles.style.setProperty("--height", `${height}rem`);
  update(tiles, tiled(topics, [0, 0, WIDTH, height]), drawTile);
  fill(
    $("#map-note"),
    topics.length
      ? "What your files are about. Topics that are alike lie close, and larger ones hold more."
      : "Topics appear here once some files have been read.",
  );
  // Pictures have no words to be named by, so the model is always asked for those, one topic at a time.
  const lacking = topics.filter((topic) => topic.named_by !== "model" && !askedToTitle.has(topic.anchor));
  const untitled = lacking.find((topic) => wantsAllTitles || topic.named_by === "kind");
  $("#write-titles").hidden = wantsAllTitles || !lacking.length || (await modelInUse).small;
  if (!untitled) return;
  askedToTitle.add(untitled.anchor);
  await call(`/api/map/${untitled.id}/title`, { method: "POST", signal });
  show();
});

watch(["view", "topic"], show);
watchFiles(show);
$("#write-titles").onclick = () => {
  wantsAllTitles = true;
  show();
};
