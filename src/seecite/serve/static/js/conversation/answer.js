// An answer, a passage or "not found", each with its own look, and the evidence under it.

import { link } from "../shell/address.js";
import { button, element, icon, withMarks } from "../shell/dom.js";
import { notify } from "../shell/notices.js";
import { placeLine, placeWords, thumbnail } from "../shell/places.js";
import { stepsToggle } from "./steps.js";

const SHORT = 60;
const SHOWN_CITATIONS = 3;

/** The address of a turn's citation. They count from 1. */
export const citationAddress = (turn, number) => ({
  ...turn.answer.citations[number - 1].place.address,
  cite: `${turn.id}.${number}`,
});

export function drawAnswer(turn, actions) {
  const { answer } = turn;
  const [toggle, steps] = stepsToggle(turn.id, actions.routeOf(turn));
  const copy =
    answer.outcome !== "not_found" &&
    navigator.clipboard &&
    button(".quiet", () => copyAnswer(answer), icon("copy"), "Copy");
  return element(
    "div.reply",
    {},
    answer.taken_as && element("p.note", { dir: "auto" }, `Taken as: ${answer.taken_as}`),
    OUTCOMES[answer.outcome](turn),
    answer.caveats.map((caveat) => element("p.caveat", {}, icon("info"), caveat)),
    evidence(turn),
    nearest(answer),
    element("div.row.after", {}, toggle, copy, element("span.note", {}, `${answer.seconds.toFixed(1)} s`)),
    steps,
  );
}

const OUTCOMES = {
  answer(turn) {
    const { text, explanation } = turn.answer;
    const isShort = text.length <= SHORT && !/\n|^- /.test(text);
    return [
      element(isShort ? "div.answer.short" : "div.answer", {}, prose(text, turn)),
      explanation && element("div.explanation", {}, working(explanation, turn)),
    ];
  },
  passage(turn) {
    const { lead, heading, text, marks, citations } = turn.answer;
    const [{ place, quote }] = citations;
    const words =
      quote && element("blockquote", { dir: "auto" }, heading && element("b", {}, heading), withMarks(text, marks));
    const picture = !quote && place.picture && thumbnail(place.picture, 900);
    return element(
      "div.outcome.passage",
      {},
      element("h3", {}, icon("quote"), lead),
      words,
      picture,
      link(".source", citationAddress(turn, 1), placeLine(place)),
    );
  },
  not_found({ answer }) {
    const [title, ...rest] = answer.text.split(": ");
    const reason = rest.join(": ");
    const why = reason && element("p", {}, reason[0].toUpperCase() + reason.slice(1));
    return element("div.outcome.not-found", {}, element("h3", {}, icon("none"), title), why);
  },
};

/** How an answer was worked out: in words, or as the query that was run. */
function working(explanation, turn) {
  if (!/^(SELECT|WITH) /.test(explanation)) return prose(explanation, turn);
  return [element("p", {}, "Worked out from the table:"), element("pre", {}, explanation)];
}

/** Paragraphs and "- " lists. In a turn that is done, [1] is a link to that citation. */
export function prose(text, turn) {
  const blocks = [];
  for (const line of text.split("\n").filter((each) => each.trim())) {
    const isEntry = line.startsWith("- ");
    const parts = line
      .slice(isEntry ? 2 : 0)
      .split(/(\[\d+\])/)
      .map((part, at) => (at % 2 ? citationNumber(part, turn) : part));
    if (isEntry && !blocks.at(-1)?.matches("ul")) blocks.push(element("ul"));
    if (isEntry) blocks.at(-1).append(element("li", { dir: "auto" }, parts));
    else blocks.push(element(line.endsWith(":") ? "p.lead" : "p", { dir: "auto" }, parts));
  }
  return blocks;
}

function citationNumber(written, turn) {
  const number = Number(written.slice(1, -1));
  const citation = turn?.answer.citations[number - 1];
  if (!citation) return written;
  const label = `Citation ${number}: ${placeWords(citation.place)}`;
  return Object.assign(link(".number", citationAddress(turn, number), String(number)), {
    ariaLabel: label,
    title: label,
  });
}

function evidence(turn) {
  const { citations, outcome } = turn.answer;
  const cards = citations.map(({ place, quote }, at) => {
    const pictured = place.picture && (citations.length <= SHOWN_CITATIONS || !quote);
    const card = link(
      ".card.citation",
      citationAddress(turn, at + 1),
      element("span.row", {}, element("span.number", {}, String(at + 1)), placeLine(place)),
      quote && element("q", { dir: "auto" }, quote.replace(/^- /, "")),
      pictured && thumbnail(place.picture, 900),
    );
    card.dataset.cite = `${turn.id}.${at + 1}`;
    return element("li", {}, card);
  });
  const shown = cards.slice(outcome === "passage" ? 1 : 0);
  const rest = shown.length > SHOWN_CITATIONS + 1 ? shown.splice(SHOWN_CITATIONS) : [];
  const summary = element("summary.note", {}, `${rest.length} more citations`);
  return [
    shown.length && element("ol.evidence", { ariaLabel: "Evidence" }, shown),
    rest.length && element("details", {}, summary, element("ol.evidence", {}, rest)),
  ];
}

function nearest({ closest, outcome }) {
  const entries = closest.map(({ place, text }) =>
    element("li", {}, link(".nearby", place.address, placeLine(place), element("small", { dir: "auto" }, text))),
  );
  const title = outcome === "passage" ? "Other places to look" : "The nearest places, which did not answer it";
  return entries.length && element("div.nearest", {}, element("h3.note", {}, title), element("ul", {}, entries));
}

async function copyAnswer({ text, citations }) {
  const sources = citations.map(
    ({ place, quote }, at) => `[${at + 1}] ${placeWords(place)}${quote && quote !== text ? `: “${quote}”` : ""}`,
  );
  await navigator.clipboard.writeText([text, "", ...sources].join("\n"));
  notify("Copied, with its sources.");
}
