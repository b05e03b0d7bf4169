// The files: dropping them in, watching them index, choosing and removing them.

import { $, call, chosen, element, empty, get, trouble } from "./common.js";

const MOST_SHOWN = 300;
let documents = [];
let listings = 0;
let watchers = 0;

function row(file) {
  const onchange = ({ target }) => {
    target.checked ? chosen.add(file.id) : chosen.delete(file.id);
    showChoice();
  };
  const box = element("input", { type: "checkbox", checked: chosen.has(file.id), disabled: Boolean(file.problem), onchange });
  const detail = file.problem
    ? element("small", { className: "problem" }, `Failed: ${file.problem}.`)
    : element("small", { className: "quiet" }, `${file.kind}, ${file.items} item${file.items === 1 ? "" : "s"}${file.pending ? " so far" : ""}`);
  const onclick = async () => {
    if (!confirm(`Remove ${file.name} from the library? A file that was dropped here is deleted from the server.`)) return;
    await call(`documents/${file.id}`, { method: "DELETE" });
    await watchIndexing();
  };
  const remove = element("button", { ariaLabel: `Remove ${file.name}`, onclick }, "Remove");
  return element("li", {}, element("label", { title: file.path }, box, ` ${file.name}`, detail), remove);
}

function showChoice() {
  const words = chosen.size ? `In ${chosen.size} chosen file${chosen.size === 1 ? "" : "s"}` : "In all files";
  for (const link of document.querySelectorAll(".chosen")) link.textContent = words;
  $("#choose-none").hidden = !chosen.size;
}

function list() {
  const wanted = $("#filter").value.toLowerCase();
  const matching = documents.filter((file) => `${file.name} ${file.kind} ${file.problem ? "failed" : ""}`.toLowerCase().includes(wanted));
  const rows = matching.slice(0, MOST_SHOWN).map(row);
  if (!rows.length) rows.push(empty(documents.length ? "No file matches." : "There are no files yet.", "li"));
  if (matching.length > MOST_SHOWN) rows.push(empty(`…and ${matching.length - MOST_SHOWN} more. Filter to find them.`, "li"));
  $("#files").replaceChildren(...rows);
  showChoice();
}

export async function showFiles() {
  const turn = ++listings;
  const listed = await get("documents");
  if (turn !== listings) return; // A slow reply must not replace a newer one.
  documents = listed;
  for (const id of chosen) if (!documents.some((file) => file.id === id)) chosen.delete(id);
  $("#ask-empty").textContent = documents.length
    ? "Every answer points at the place that it came from."
    : "There are no files yet. Drop some on this page.";
  list();
}

/** The newest watcher takes over, since an older one may already have heard that nothing is waiting. */
export async function watchIndexing() {
  const turn = ++watchers;
  while (turn === watchers) {
    const { waiting, progress, error } = await get("indexing");
    if (turn !== watchers) return;
    $("#indexing").hidden = !waiting.length;
    if (progress?.total) $("#indexing progress").value = progress.done / progress.total;
    $("#indexing span").textContent = `Indexing ${progress?.path.split(/[\\/]/).pop() || waiting[0]} (${waiting.length} in all)`;
    await showFiles();
    if (!waiting.length) return error && trouble(error);
    await new Promise((done) => setTimeout(done, 700));
  }
}

async function upload(files) {
  location.hash = "files";
  const refusals = [];
  for (const file of files) {
    await call(`documents?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file }).catch((error) =>
      refusals.push(error.message),
    );
    watchIndexing();
  }
  trouble(refusals.join(" "));
}

$("#filter").oninput = list;
$("#choose-none").onclick = () => (chosen.clear(), list());
$("#upload").onchange = async ({ target }) => {
  await upload([...target.files]);
  target.value = "";
};
document.ondragover = (event) => event.preventDefault();
document.ondrop = (event) => {
  event.preventDefault();
  if (event.dataTransfer.files.length) upload([...event.dataTransfer.files]);
};
