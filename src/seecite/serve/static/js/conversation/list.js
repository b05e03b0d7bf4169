// The list of past conversations.

import { address, adjust, bind, watch } from "../shell/address.js";
import { $, debounced, element, iconButton, update } from "../shell/dom.js";
import { uncovered } from "../shell/layout.js";
import { when } from "../shell/places.js";
import { get, latest } from "../shell/server.js";
import { removeConversation } from "./actions.js";
import { watchThread } from "./thread.js";

const RECENT = 4;
const filter = $("#conversation-filter");

const listing = (words, signal) => get(`conversations?${new URLSearchParams({ words })}`, { signal });

const loadRecent = latest(async (signal) => {
  if (address.c) return;
  const rows = await listing("", signal);
  update($("#recent ul"), rows.slice(0, RECENT), (row) => element("li", {}, drawLink(row)));
  $("#recent").hidden = !rows.length;
});

const load = latest(async (signal) => {
  if (address.side !== "conversations") return;
  const rows = await listing(address.cq ?? "", signal);
  const entries = rows.map((row) => ({ ...row, isOpen: row.id === address.c }));
  update($("#conversation-list"), entries, draw);
  $("#conversations-empty").hidden = rows.length > 0;
  $("#conversations-empty").textContent = address.cq
    ? "No conversation holds those words."
    : "Your conversations will be kept here.";
});

function drawLink(row) {
  const date = element("time", { dateTime: new Date(row.updated * 1000).toISOString() }, when(row.updated));
  const anchor = element(
    "a",
    { ariaCurrent: row.isOpen ? "true" : null },
    element("b", { dir: "auto" }, row.title),
    element("small", { dir: "auto" }, date, row.preview && ` · ${row.preview}`),
  );
  return bind(anchor, () => uncovered({ view: "", c: row.id, cite: "" }));
}

function draw(row) {
  const remove = iconButton("trash", `Delete ${row.title}`, (event) => removeConversation(row, event));
  return element("li", {}, drawLink(row), remove);
}

watch(["side", "cq"], () => {
  if (document.activeElement !== filter) filter.value = address.cq ?? "";
  load();
});
watchThread(load);
watchThread(loadRecent);
filter.oninput = debounced(() => adjust({ cq: filter.value }));
