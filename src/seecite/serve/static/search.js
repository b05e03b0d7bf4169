// The grid of hits, and the map.

import { $, call, element, empty, get, photoOf, view, within } from "./common.js";

const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const nameOf = (source) => source.path.split(/[\\/]/).pop();

function card({ source, text = "", picture }) {
  const where = source.start !== null ? clock(source.start) : source.page ? `page ${source.page}` : source.heading;
  const title = [nameOf(source), where].filter(Boolean).join(", ");
  const seen = picture ?? source;
  const place = ["page", "part", "member", "start", "end"].filter((name) => seen[name] !== null).map((name) => [name, seen[name]]);
  const address = `/api/documents/${seen.document}/picture?${new URLSearchParams(place)}`;
  const words = element("span", { className: "words", dir: "auto" }, text.slice(0, 300));
  // Only the server knows whether a slide or a part has a picture.
  const thumbnail = !seen.lines && element("img", { src: `${address}&edge=360`, alt: "", onerror: () => thumbnail.replaceWith(words) });
  const media = source.start !== null && `/api/documents/${source.document}/media#t=${source.start}`;
  const onclick = () => view(title, media || (thumbnail.isConnected ? `${address}&edge=2000` : null), text);
  return element("button", { className: "card", type: "button", onclick }, element("strong", {}, title), thumbnail || words);
}

async function search(grid, json) {
  grid.replaceChildren(empty("Searching…"));
  try {
    const response = await call("search", { json: { k: 20, ...json } });
    const [hits, toCome] = [await response.json(), response.headers.get("Seecite-To-Come")];
    grid.replaceChildren(...(hits.length ? hits.map(card) : [empty("Nothing was found.")]));
    if (toCome) grid.prepend(empty(toCome));
  } catch (error) {
    grid.replaceChildren(element("p", { className: "empty problem" }, error.message));
  }
}

const photo = photoOf($("#search-form"));
$("#search-form").onsubmit = (event) => {
  event.preventDefault();
  search($("#hits"), { query: event.target.words.value, image: photo(), within: within() });
};

function drawing(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** Circles by size, pushed apart from where their topics lie until they no longer overlap. */
function laidOut(topics, width, height) {
  const total = topics.reduce((sum, topic) => sum + topic.items, 0);
  const circles = topics.map((topic) => {
    const r = Math.min(Math.sqrt((0.17 * width * height * topic.items) / total), height / 4);
    return { topic, r, x: topic.position[0] * width, y: topic.position[1] * height };
  });
  for (let round = 0; round < 120; round++) {
    for (const one of circles) {
      for (const other of circles) {
        const distance = Math.hypot(one.x - other.x, one.y - other.y) || Infinity;
        const push = Math.max(one.r + other.r + 3 - distance, 0) / distance / 2;
        one.x += (one.x - other.x) * push;
        one.y += (one.y - other.y) * push;
      }
      one.x = Math.min(Math.max(one.x, one.r + 2), width - one.r - 2);
      one.y = Math.min(Math.max(one.y, one.r + 2), height - one.r - 2);
    }
  }
  return circles;
}

function wrapped(words, room) {
  const lines = words.match(new RegExp(`\\S.{0,${room}}(?=\\s|$)|\\S+`, "g")) ?? [];
  return lines.map((line) => (line.length > room + 1 ? `${line.slice(0, room)}…` : line));
}

const titleOf = (topic) => topic.title ?? topic.examples.map((source) => source.heading ?? nameOf(source))[0] ?? "";

function choose(topic) {
  const form = $("#topic-form");
  for (const bubble of document.querySelectorAll("#bubbles g")) bubble.ariaPressed = bubble.dataset.id == topic.id;
  form.hidden = false;
  $("#topic-title").textContent = topic.title ?? `Like “${titleOf(topic)}”`;
  $("#topic-description").textContent = `${topic.description ?? ""} Items: ${topic.items}. Files: ${topic.files}.`;
  $("#topic-hits").replaceChildren(...topic.examples.map((source) => card({ source })));
  Object.assign($("#topic-name"), { hidden: Boolean(topic.title), disabled: false });
  $("#topic-name").onclick = async ({ target }) => {
    target.disabled = true;
    const named = await get(`map/${topic.id}/title`, { method: "POST" }).finally(() => (target.disabled = false));
    await showMap();
    choose(named);
  };
  form.onsubmit = (event) => {
    event.preventDefault();
    search($("#topic-hits"), { query: form.words.value, topic: topic.id });
  };
}

export async function showMap() {
  const topics = await get("map");
  const [width, height] = [$("#bubbles").clientWidth, 460];
  const bubbles = laidOut(topics, width, height).map(({ topic, x, y, r }) => {
    const title = titleOf(topic);
    const lines = wrapped(title, Math.floor(r / 3.9)).slice(0, r < 22 ? 0 : r < 34 ? 2 : 3);
    const label = lines.map((line, at) => drawing("text", { y: 14 * (at - lines.length / 2) + 11 }, line));
    const attributes = { transform: `translate(${x},${y})`, tabindex: 0, role: "button", "aria-label": title, "data-id": topic.id };
    const bubble = drawing("g", attributes, drawing("title", {}, title), drawing("circle", { r }), ...label);
    bubble.onclick = () => choose(topic);
    bubble.addEventListener("keydown", ({ key }) => ["Enter", " "].includes(key) && choose(topic));
    return bubble;
  });
  const map = drawing("svg", { viewBox: `0 0 ${width} ${height}` }, ...bubbles);
  $("#bubbles").replaceChildren(topics.length ? map : empty("The map appears once there are files."));
}
