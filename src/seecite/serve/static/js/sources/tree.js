// The tree of files. The server sends only the rows that are open, so it is as quick for 20,000 files as for 20.

import { checkFolders } from "../shell/activity.js";
import { address, adjust, watch } from "../shell/address.js";
import { $, $$, debounced, update } from "../shell/dom.js";
import { notify } from "../shell/notices.js";
import { chosen } from "../shell/scope.js";
import { get, latest } from "../shell/server.js";
import { status, watchFiles, watchStatus } from "../shell/status.js";
import { treeRow } from "./row.js";

const tree = $("#tree");
const opened = { browsing: new Set(JSON.parse(sessionStorage.getItem("toggled"))), filtering: new Set() };
const more = {};
let rows = [];

const isFiltering = () => Boolean(address.filter || address.problems);
const toggled = () => (isFiltering() ? opened.filtering : opened.browsing);

const load = latest(async (signal) => {
  const json = {
    toggled: [...toggled()],
    more,
    words: address.filter ?? "",
    only_problems: Boolean(address.problems),
    order: $("#order").value || "name",
  };
  rows = await get("sources", { json, signal });
  show();
});

const actions = {
  toggle(id) {
    if (!toggled().delete(id)) toggled().add(id);
    sessionStorage.setItem("toggled", JSON.stringify([...opened.browsing]));
    load();
  },
  showMore(id) {
    more[id] = (more[id] ?? 0) + 1;
    load();
  },
};

function show() {
  const ids = new Set(chosen());
  let chosenDepth = Infinity;
  const entries = rows.map((row) => {
    const isCovered = row.depth > chosenDepth;
    if (!isCovered) chosenDepth = ids.has(row.id) ? row.depth : Infinity;
    return { ...row, isCovered, isChosen: isCovered || ids.has(row.id), isOpen: row.id === address.doc };
  });
  update(tree, entries, (row) => treeRow(row, actions));
  $("#tree-empty").hidden = rows.length > 0;
  $("#tree-empty").textContent = isFiltering() ? "No file matches." : "No files yet. Drop some anywhere on this page.";
}

watch(["filter", "order", "problems"], () => {
  if (document.activeElement !== $("#filter")) $("#filter").value = address.filter ?? "";
  $("#order").value = address.order ?? "";
  $("#problems input").checked = Boolean(address.problems);
  opened.filtering.clear();
  load();
});
watch(["in", "doc"], () => rows.length && show());
watchFiles(load);

let lastWork = "0";
watchStatus(() => {
  const work = `${status.waiting || 0}${status.reading ?? ""}`;
  if (work !== lastWork) load();
  lastWork = work;
  $("#problems").hidden = !status.problems && !address.problems;
});

$("#filter").oninput = debounced(() => adjust({ filter: $("#filter").value }));
$("#order").onchange = ({ target }) => adjust({ order: target.value });
$("#problems input").onchange = ({ target }) => adjust({ problems: target.checked && "1" });
$("#refresh").onclick = async () => {
  await checkFolders();
  notify("Checking your folders for new, changed and deleted files.");
};

tree.onkeydown = (event) => {
  const [names, row] = [$$(".name", tree), event.target.closest("li")];
  const name = $(".name", row);
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const opens = { ArrowRight: "false", ArrowLeft: "true" }[event.key];
  if (step) names[names.indexOf(name) + step]?.focus();
  if (opens && name.ariaExpanded === opens) name.click();
  if (step || opens) event.preventDefault();
};
