// A list of search results, with the matching words marked.

import { link } from "../shell/address.js";
import { button, counted, element, fill, icon, problem, withMarks } from "../shell/dom.js";
import { placeLine, thumbnail } from "../shell/places.js";
import { get, onRefusal } from "../shell/server.js";

const [FIRST, MOST] = [20, 100];

export function resultCard({ place, picture, text, marks = [] }) {
  const words = element("span.excerpt", { dir: "auto" }, withMarks(text, marks));
  const whole = picture && thumbnail({ ...picture, box: [] }, 280);
  return element(
    "li",
    {},
    link(".card.result", place.address, element("span.grow", {}, placeLine(place), words), whole),
  );
}

/** Search, and show what comes of it in `place`. `anchor` names a topic to keep to. */
export async function showResults(place, request, signal, anchor = "", k = FIRST) {
  place.ariaBusy = true;
  const draw = ({ results, to_come: toCome }) => {
    const isNarrowed = request.within || request.kind || request.since || anchor;
    const advice = isNarrowed ? "Try other words, or search more of your files." : "Try other words, or fewer.";
    const nothing = element(
      "div.outcome.not-found",
      { role: "status" },
      element("h2", {}, icon("none"), "Nothing matches"),
      element("p", {}, advice),
    );
    // Words that match poorly are set apart. A photo's nearest pictures are all shown.
    const weak = request.image ? [] : results.filter((result) => result.is_weak);
    const good = results.filter((result) => !weak.includes(result));
    const isCut = good.length === k;
    const count = element("p.note", { role: "status" }, `${isCut ? "The best " : ""}${counted(good.length, "result")}`);
    const more =
      isCut && k === FIRST && button("", () => showResults(place, request, signal, anchor, MOST), "Show more");
    const summary = element("summary.note", {}, `${weak.length} more that match poorly`);
    const rest = weak.length && element("details", {}, summary, element("ol.results", {}, weak.map(resultCard)));
    const found = [count, element("ol.results", {}, good.map(resultCard)), more, rest];
    fill(place, toCome && element("p.caveat", {}, icon("info"), toCome), results.length ? found : nothing);
  };
  await get(`search?anchor=${encodeURIComponent(anchor)}`, { json: { ...request, k }, signal }).then(
    draw,
    onRefusal((message) => fill(place, problem(message))),
  );
  place.ariaBusy = null;
}
