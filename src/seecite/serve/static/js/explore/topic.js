// One topic of the map: its typical members, and a search within it.

import { address, go, watch } from "../shell/address.js";
import { $, counted, element, fill, problem } from "../shell/dom.js";
import { within } from "../shell/scope.js";
import { get, latest, onRefusal } from "../shell/server.js";
import { watchFiles } from "../shell/status.js";
import { resultCard, showResults } from "./results.js";

const [page, results] = [$("#topic"), $("#topic-results")];
const input = $("input", page);

function describe(title, note) {
  $("h1", page).textContent = title;
  $("p", page).textContent = note;
}

const show = latest(async (signal) => {
  page.hidden = !address.topic;
  if (address.view !== "map" || !address.topic) return;
  const draw = async ({ title, description, files, examples }) => {
    describe(title, [counted(files, "file"), description].filter(Boolean).join(" · "));
    if (address.tq) return showResults(results, { query: address.tq, within: within() }, signal, address.topic);
    results.ariaBusy = null;
    fill(results, element("h2.note", {}, "Typical of this topic"), element("ol.results", {}, examples.map(resultCard)));
  };
  const explain = onRefusal((message) => {
    describe("Topic", "");
    fill(results, problem(message));
  });
  await get(`topics/${encodeURIComponent(address.topic)}`, { signal }).then(draw, explain);
});

watch(["topic"], () => {
  describe("Topic", "");
  fill(results);
});
watch(["tq"], () => {
  input.value = address.tq ?? "";
});
watch(["view", "topic", "tq", "in"], show);
watchFiles(show);

$("form", page).onsubmit = (event) => {
  event.preventDefault();
  go({ tq: input.value.trim() });
};
