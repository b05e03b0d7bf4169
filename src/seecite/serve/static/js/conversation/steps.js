// The reasoning graph: each step in order, with a line from each step that it followed from.

import { address, adjust, link } from "../shell/address.js";
import { $$, button, element, fill, icon, problem, shape } from "../shell/dom.js";
import { placeWords } from "../shell/places.js";
import { get, onRefusal } from "../shell/server.js";

const [RAIL_X, DOT_Y, WIDEST_BEND] = [30, 12, 36];

/** A button, and the place where it shows a turn's graph. */
export function stepsToggle(turn, route) {
  const place = element("div.steps");
  const toggle = button(".quiet", () => setOpen(place.hidden), icon("steps"), "How this was found");

  async function setOpen(isOpen) {
    place.hidden = !isOpen;
    toggle.ariaExpanded = isOpen;
    if (isOpen !== (address.steps === turn)) adjust({ steps: isOpen && turn });
    if (!isOpen) return;
    await get(`${route}/steps`).then(
      (trace) => drawGraph(place, trace),
      onRefusal((message) => fill(place, problem(message))),
    );
    place.scrollIntoView({ block: "nearest" });
  }

  setOpen(address.steps === turn);
  return [toggle, place];
}

function drawGraph(place, { steps, model }) {
  const [list, lines] = [element("ol", {}, steps.map(drawStep)), shape("svg", { class: "edges", "aria-hidden": true })];
  fill(place, lines, list, element("p.note", {}, `Model: ${model}`));
  new ResizeObserver(() => drawEdges(lines, steps, $$(":scope > li", list))).observe(list);
}

function drawStep(step) {
  const used = step.used.map(({ place, quote }) =>
    element("p", {}, quote && element("q", { dir: "auto" }, quote), " ", link("", place.address, placeWords(place))),
  );
  const seen = step.seen.map((place, at) => [at > 0 && " · ", link("", place.address, placeWords(place))]);
  const parents = step.parents.map((id) => id + 1).join(" and ");
  return element(
    step.leads_to_answer ? "li" : "li.aside",
    {},
    element(
      "p",
      {},
      element("b", {}, step.title),
      " ",
      element("span", { dir: "auto" }, step.words || (step.kind === "answer" && "none")),
    ),
    parents && element("p.unseen", {}, `It follows from step ${parents}.`),
    step.thought && element("p.note", { dir: "auto" }, step.thought),
    used,
    seen.length && element("p.note", {}, "Looked at ", seen, step.more_seen && ` and ${step.more_seen} more`),
    !step.leads_to_answer && element("p.note", {}, "The answer does not rest on this step."),
  );
}

function drawEdges(lines, steps, items) {
  const heightOf = new Map(steps.map(({ id }, at) => [id, items[at].offsetTop + DOT_Y]));
  const styled = (step) => (step.leads_to_answer ? "" : "aside");
  const edges = steps.flatMap((step) =>
    step.parents.map((parent) => {
      const [from, to] = [heightOf.get(parent), heightOf.get(step.id)];
      const bend = RAIL_X - Math.min(14 * (step.id - parent - 1) + 8 * (step.id - parent > 1), WIDEST_BEND);
      return shape("path", {
        class: styled(step),
        d: `M${RAIL_X} ${from}C${bend} ${from} ${bend} ${to} ${RAIL_X} ${to}`,
      });
    }),
  );
  fill(
    lines,
    edges,
    steps.map((step) => shape("circle", { class: styled(step), cx: RAIL_X, cy: heightOf.get(step.id), r: 5 })),
  );
}
