// The open conversation: loading it, following the question that is being answered, and its title bar.

import { address, adjust, watch } from "../shell/address.js";
import { $, counted, fill, problem, update } from "../shell/dom.js";
import { announce } from "../shell/notices.js";
import { call, events, get, latest, onRefusal } from "../shell/server.js";
import { checkStatus, status, watchFiles, watchStatus } from "../shell/status.js";
import { exportConversation, removeConversation, renameConversation, watchConversations } from "./actions.js";
import { drawTurn, showProgress } from "./turn.js";

const [list, scroller] = [$("#thread"), $("#thread-scroll")];
const watchers = [];
/** The question that is on show but not yet in the loaded conversation, and the conversation that it has just begun. */
let [unsent, opening] = [null, null];
let followed = null;

export let thread = null;
export const watchThread = (onChange) => watchers.push(onChange);
export const runningTurn = () => unsent ?? thread?.turns.find(({ state }) => state === "running");

const turnRoute = (turn) => `conversations/${thread.id}/turns/${turn.id}`;

export const reload = latest(async (signal) => {
  let refusal;
  const explain = onRefusal((message) => {
    refusal = message;
  });
  const loaded = address.c && (await get(`conversations/${address.c}`, { signal }).catch(explain));
  const before = thread;
  // What is on show stays while the server is out of reach.
  thread = loaded ?? (status?.lost && before?.id === address.c ? before : null);
  if (thread?.turns.some(({ id }) => id === unsent?.id)) unsent = null;
  show();
  if (refusal && !thread) fill(list, problem(refusal));
  const [last, earlier] = [thread?.turns.at(-1), before?.turns.at(-1)];
  if (last?.id !== earlier?.id || last?.state !== earlier?.state) showLastTurn();
  if (earlier?.state === "running" && last?.id === earlier.id)
    announce(last.answer?.lead ?? last.answer?.text ?? last.reason ?? "");
  if (last?.state !== "running" || followed !== last.id) follow(last?.state === "running" ? last : null);
});

const follow = latest(async (signal, turn) => {
  followed = turn?.id;
  if (!turn) return;
  const progress = [];
  const slow = setTimeout(checkStatus, 500); // A model may have to be downloaded.
  try {
    for await (const [name, entry] of events(`${turnRoute(turn)}/progress`, { signal })) {
      if (name === "end") break;
      const wasAtEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 80;
      progress.push(entry);
      showProgress(list.lastElementChild, progress);
      if (wasAtEnd) showLastTurn();
    }
  } catch (error) {
    onRefusal(checkStatus)(error);
    await new Promise((resolve) => setTimeout(resolve, 2000));
  }
  clearTimeout(slow);
  signal.throwIfAborted();
  followed = null;
  await reload();
});

/** Shows the question at once, before the server has taken it. If it is refused, it is taken away again. */
export async function ask(request, photo) {
  const conversation = thread?.id;
  const turn = { id: "", state: "running", question: request.question, within: [], photo };
  unsent = turn;
  show();
  showLastTurn();
  try {
    const taken = await get("conversations", { json: { ...request, conversation } });
    if (unsent !== turn) return; // Another conversation has been opened meanwhile.
    turn.id = taken.turn;
    if (conversation) return await reload();
    opening = taken.conversation;
    adjust({ c: opening });
  } catch (error) {
    if (unsent === turn) unsent = null;
    show();
    throw error;
  }
}

const actions = {
  async stop(turn) {
    await call(`${turnRoute(turn)}/stop`, { method: "POST" });
    await reload();
  },
  async askAgain(turn) {
    await call(`${turnRoute(turn)}/again`, { method: "POST" });
    await reload();
  },
  routeOf: turnRoute,
};

export const stop = () => !unsent && runningTurn() && actions.stop(runningTurn());

function show() {
  const turns = [...(thread?.turns ?? []), ...(unsent ? [unsent] : [])];
  update(list, turns, (turn) => drawTurn(turn, turn === unsent ? null : actions));
  $("#thread-bar").hidden = !thread;
  $("#thread-title").textContent = thread?.title ?? "Conversation";
  document.title = thread ? `${thread.title} · seecite` : "seecite";
  showWelcome();
  for (const onChange of watchers) onChange();
}

function showWelcome() {
  const isBlank = Boolean(status) && !address.c && !unsent;
  $("#first-run").hidden = !isBlank || status.files > 0;
  $("#start").hidden = !isBlank || !status.files;
  if (status?.files)
    $("#start-count").textContent = `Answers come from your ${counted(status.files - status.problems, "file")}.`;
}

function showLastTurn() {
  list.lastElementChild?.scrollIntoView({ block: "start" });
}

watch(["c"], () => {
  if (address.c !== opening) unsent = null;
  reload();
});
watchFiles(reload);
watchConversations(reload);
watchStatus(showWelcome);

$("#rename").onclick = () => renameConversation(thread);
$("#export").onclick = () => exportConversation(thread);
$("#delete").onclick = (event) => removeConversation(thread, event);
