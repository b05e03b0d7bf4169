// A table across files. The server keeps each cell, so a reload fills the table again at once and then goes on.

import { address, go, watch } from "../shell/address.js";
import { $, $$, button, counted, element, fill, problem } from "../shell/dom.js";
import { within } from "../shell/scope.js";
import { download, events, get, latest, onRefusal, Refusal } from "../shell/server.js";
import { watchFiles } from "../shell/status.js";

const [form, place, progress, stop] = [$("#table-form"), $("#table"), $("#table-progress"), $("#table-stop")];
const downloads = $$("[data-format]");
/** The files whose rows are on show. */
let filled = [];
let state = "empty";

const columnsIn = (text = "") => [
  ...new Set(
    text
      .split(/[,\n\t]/)
      .map((name) => name.trim())
      .filter(Boolean),
  ),
];

function setState(next, words) {
  state = next;
  progress.textContent = words;
  $("#table-bar").hidden = state === "empty";
  stop.hidden = state !== "filling" && state !== "stopped";
  stop.textContent = state === "filling" ? "Stop" : "Continue";
  for (const each of downloads) each.disabled = !filled.length;
}

const fillTable = latest(async (signal, isStopping) => {
  if (isStopping) return setState("stopped", `Stopped after ${counted(filled.length, "file")}.`);
  const fields = columnsIn(address.columns);
  filled = [];
  fill(place);
  if (!fields.length) return setState("empty", "");
  const [head, body] = [
    element(
      "tr",
      {},
      ["File", ...fields].map((name) => element("th", { dir: "auto" }, name)),
    ),
    element("tbody"),
  ];
  fill(
    place,
    element(
      "div.table-frame",
      { tabIndex: 0, role: "group", ariaLabel: "The table" },
      element("table", {}, element("thead", {}, head), body),
    ),
  );
  setState("filling", "Starting…");
  try {
    for await (const [name, data] of events("/api/extract", {
      json: { fields, within: address.rows?.split(",") },
      signal,
    })) {
      if (name === "error") throw new Refusal(data.message);
      if (name === "done")
        return setState("done", `${counted(filled.length, "file")}. Choose a cell to see its evidence.`);
      if (name === "progress")
        setState("filling", `Reading ${partsOf(data.path).at(-1)} (${filled.length + 1} of ${data.total})`);
      if (name !== "row") continue;
      filled.push(data.document);
      body.append(drawRow(data, fields));
    }
    throw new Refusal("The server stopped before the table was full.");
  } catch (error) {
    onRefusal((message) => place.prepend(problem(message)))(error);
    setState("stopped", "");
  }
});

const partsOf = (path) => path.split(/[\\/]/);

function drawRow({ document, path, fields }, names) {
  const [folder, name] = partsOf(path).slice(-2);
  const file = button(
    ".cell",
    () => go({ doc: document }),
    element("b", { dir: "auto" }, name),
    element("small", {}, folder),
  );
  const caveats = [...new Set(Object.values(fields).flatMap((cell) => cell.caveats))].map((words) =>
    element("small.caveat", {}, words),
  );
  return element(
    "tr",
    {},
    element("th", { scope: "row" }, file, caveats),
    names.map((each) => drawCell(fields[each], document)),
  );
}

function drawCell({ outcome, value, citations: [citation] }, document) {
  if (!citation) return element("td.empty", {}, "Not found");
  const { page, box, start, end, lines, part, member } = citation.source;
  const json = { quote: citation.quote, page, box, start, end, lines, part, member };
  const open = async () => go(await get(`documents/${document}/address`, { json }));
  return element(
    "td",
    { dir: "auto" },
    outcome === "answer" ? button(".cell", open, value) : button(".cell.unsure", open, "Unsure: see the passage"),
  );
}

const refill = () => fillTable(false);

watch(["columns", "rows"], () => {
  form.elements.columns.value = address.columns ?? "";
  if (address.view === "table") refill();
});
watch(["view"], () => address.view === "table" && state === "empty" && refill());
watchFiles(() => address.view === "table" && state === "done" && refill());

form.onsubmit = (event) => {
  event.preventDefault();
  // The table keeps its own files, so that ticking others does not set a model to work.
  const wanted = { columns: columnsIn(form.elements.columns.value).join(", "), rows: within()?.join(",") };
  if (wanted.columns === address.columns && wanted.rows === address.rows) refill();
  else go(wanted);
};
stop.onclick = () => fillTable(state === "filling");
for (const each of downloads) {
  const { format } = each.dataset;
  each.onclick = () =>
    download(`table.${format}`, "/api/extract", {
      json: { fields: columnsIn(address.columns), within: filled, format },
    });
}
