// One turn: the question with what was sent along, and then its progress, its answer or why it has none.

import { link } from "../shell/address.js";
import { $, button, element, fill, icon } from "../shell/dom.js";
import { placeLine, thumbnail, when } from "../shell/places.js";
import { scopeChips } from "../shell/scope.js";
import { urlOf } from "../shell/server.js";
import { drawAnswer, prose } from "./answer.js";

const LINES_SHOWN = 4;
const WITHOUT_ANSWER = {
  failed: ["warning", "This could not be answered"],
  stopped: ["none", "You stopped this question"],
  withdrawn: ["info", "This answer is no longer shown"],
};

/** There are no `actions` until the server has taken the question. */
export function drawTurn(turn, actions) {
  return element("article.turn", {}, drawQuestion(turn, actions), drawOutcome(turn, actions));
}

function drawQuestion(turn, actions) {
  const { about, within } = turn;
  const photo = turn.has_photo ? urlOf(`${actions.routeOf(turn)}/photo`) : turn.photo;
  const selected = about && [
    about.quote
      ? element("q", { dir: "auto" }, about.quote)
      : about.place.picture && thumbnail(about.place.picture, 480),
    placeLine(about.place),
  ];
  return element(
    "div.asked",
    {},
    element("h2", { dir: "auto" }, turn.question),
    turn.asked && element("time.note", { title: new Date(turn.asked * 1000).toLocaleString() }, when(turn.asked)),
    photo && element("img.sent", { src: photo, alt: "The photo that was asked about" }),
    selected && link(".about", about.place.address, selected),
    within.length && element("div.chips", {}, element("span.note", {}, "Only in"), scopeChips(within)),
  );
}

function drawOutcome(turn, actions) {
  if (turn.state === "done") return drawAnswer(turn, actions);
  if (turn.state === "running") {
    const stop = Object.assign(
      button(".stop", () => actions.stop(turn), "Stop"),
      { disabled: !actions },
    );
    const lines = element("ul.progress", { ariaLabel: "Progress" }, element("li", {}, "Searching your files"));
    return element("div.working", {}, element("div.streamed"), element("div.row", {}, lines, stop));
  }
  const [glyph, title] = WITHOUT_ANSWER[turn.state];
  return element(
    `div.outcome.${turn.state}`,
    {},
    element("h3", {}, icon(glyph), title),
    turn.state !== "stopped" && element("p", {}, turn.reason),
    button("", (click) => click.detail < 2 && actions.askAgain(turn), icon("refresh"), "Ask again"),
  );
}

/** Each entry of `progress` has a `line` about what was done, or the next piece of the answer's `text`. */
export function showProgress(turn, progress) {
  if (!$(".working", turn)) return;
  const lines = progress.filter(({ line }, at) => line && line !== progress[at - 1]?.line).slice(-LINES_SHOWN);
  if (lines.length)
    fill(
      $(".progress", turn),
      lines.map(({ line }) => element("li", { dir: "auto" }, line)),
    );
  fill($(".streamed", turn), prose(progress.map(({ text }) => text ?? "").join("")));
}
