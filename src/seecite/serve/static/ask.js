// The conversation. The server draws each answer with the report's own template, which escapes all text.

import { $, call, element, get, photoOf, view, within } from "./common.js";

const form = $("#ask-form");
const photo = photoOf(form);
let history = [];
let running = null;

function newTurn(question) {
  const drawing = element("div", {}, element("article", { className: "report" }, element("h1", {}, question)));
  const steps = element("p", { className: "steps", role: "status" }, "Working…\n");
  const turn = element("div", { className: "turn" }, drawing, steps);
  $("#thread").append(turn);
  $("#ask-empty").hidden = true;
  $("#ask-reset").hidden = false;
  turn.scrollIntoView();
  return { turn, drawing, steps };
}

function finish({ turn, drawing, steps }, answer) {
  drawing.innerHTML = answer.html;
  steps.replaceWith(element("a", { className: "button", href: `/api/answers/${answer.id}/report` }, "Export the report"));
  history.push([answer.trace.graph[0].query, answer.answered ? answer.text : ""]);
  turn.scrollIntoView();
}

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let held = "", chunk; !(chunk = await reader.read()).done; ) {
    const blocks = (held + chunk.value).split("\n\n");
    held = blocks.pop();
    for (const [name, data] of blocks.map((block) => block.split("\n"))) yield [name.slice(7), JSON.parse(data.slice(6))];
  }
}

function setRunning(controller) {
  running = controller;
  $("#ask-send").hidden = Boolean(controller);
  $("#ask-cancel").hidden = !controller;
}

form.onsubmit = async (event) => {
  event.preventDefault();
  if (running) return;
  const json = { question: form.words.value, image: photo(), within: within(), history: history.slice(-6) };
  const parts = newTurn(json.question);
  form.words.value = "";
  setRunning(new AbortController());
  try {
    const response = await call("ask", { json, signal: running.signal, headers: { Accept: "text/event-stream" } });
    for await (const [name, data] of events(response)) {
      if (name === "answer") return finish(parts, data);
      if (name === "error") throw new Error(data.message);
      parts.drawing.innerHTML = data.html;
      if (data.line) parts.steps.append(`${data.line}\n`);
    }
    throw new Error("The server stopped before it had answered.");
  } catch (error) {
    parts.steps.replaceChildren(error.name === "AbortError" ? "Cancelled." : element("span", { className: "problem" }, error.message));
    form.words.value ||= json.question;
  } finally {
    setRunning(null);
  }
};

function reset() {
  running?.abort();
  history = [];
  $("#thread").replaceChildren();
  $("#ask-empty").hidden = false;
  $("#ask-reset").hidden = true;
}

$("#ask-cancel").onclick = () => running?.abort();
$("#ask-reset").onclick = reset;
form.addEventListener("keydown", ({ key }) => key === "Escape" && running?.abort());

$("#thread").onclick = (event) => {
  const node = event.target.closest("svg a");
  const link = event.target.closest("a.place") ?? (event.target.matches("img") && $("a.place", event.target.parentElement));
  if (node || link) event.preventDefault();
  if (node) $(node.getAttribute("href"), node.closest(".turn"))?.scrollIntoView({ behavior: "smooth" });
  if (link) view(link.textContent, link.href);
};

export async function reopen(id) {
  const answer = await get(`answers/${id}`);
  reset();
  location.hash = "ask";
  finish(newTurn(answer.trace.question), answer);
}
