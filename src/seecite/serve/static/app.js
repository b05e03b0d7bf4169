// Switching between the views, and what they share.

import { reopen } from "./ask.js";
import { $, call, element, empty, get, trouble } from "./common.js";
import { showFiles, watchIndexing } from "./files.js";
import { showMap } from "./search.js";

async function showAnswers() {
  const rows = (await get("answers")).map(({ id, question, text }) => {
    const open = (event) => (event.preventDefault(), reopen(id));
    const forget = () => call(`answers/${id}`, { method: "DELETE" }).then(showAnswers);
    return element(
      "li",
      {},
      element("a", { href: "#ask", onclick: open }, question, element("small", { className: "quiet" }, text.slice(0, 160))),
      element("a", { className: "button", href: `/api/answers/${id}/report` }, "Export"),
      element("button", { onclick: forget }, "Forget"),
    );
  });
  $("#answers").replaceChildren(...(rows.length ? rows : [empty("Answers are kept here.", "li")]));
}

const VIEWS = { ask: null, search: null, map: showMap, files: showFiles, answers: showAnswers };

function show() {
  const current = location.hash.slice(1) in VIEWS ? location.hash.slice(1) : "ask";
  for (const name in VIEWS) {
    $(`#view-${name}`).hidden = name !== current;
    $(`nav a[href="#${name}"]`).ariaCurrent = name === current ? "page" : null;
  }
  VIEWS[current] ? VIEWS[current]() : $(`#view-${current} input`).focus({ preventScroll: true });
}

onhashchange = show;
onunhandledrejection = (event) => {
  trouble(event.reason.message);
  if (event.reason.name === "Error") event.preventDefault(); // A refusal from the server, not a fault of the page.
};
$("nav").onclick = () => trouble(null);
$("#viewer").onclose = () => $("#viewer-content").replaceChildren();
$("#sign-in form").onsubmit = ({ target }) => {
  // A cookie, since pictures and videos cannot carry a header.
  document.cookie = `seecite_token=${encodeURIComponent(target.token.value)}; path=/; samesite=strict`;
  location.reload();
};
document.onkeydown = (event) => {
  if (event.key !== "/" || event.target.matches("input")) return;
  event.preventDefault();
  $("section:not([hidden]) input:is([name=words], #filter)")?.focus();
};
show();
watchIndexing();
