// Sending files one after another, with each one's progress, or the reason that it was not taken.

import { address, go } from "../shell/address.js";
import { $, button, counted, element, iconButton, update } from "../shell/dom.js";
import { narrow } from "../shell/layout.js";
import { announce, choose } from "../shell/notices.js";
import { get, onRefusal, Refusal, refusalOf, UNREACHABLE } from "../shell/server.js";
import { checkStatus } from "../shell/status.js";

const [CHECKED_AT_ONCE, LISTED, BUSY_MS] = [200, 20, 3000];
const INTERRUPTED = "The page was closed before it had been sent. Add it again.";

const waiting = [];
let refused = JSON.parse(sessionStorage.getItem("not taken")) ?? [];

/** Each arrival has a `file`, and the `folders` to put it in. */
export async function upload(arrivals) {
  if (narrow.matches || address.side) go({ side: "files", ...(narrow.matches && { doc: "" }) });
  const checked = await check(arrivals);
  const clashes = checked.filter(({ namesake }) => namesake);
  const choice = clashes.length && (await askAboutClashes(clashes));
  const wasIdle = !waiting.length;
  for (const { file, folders, refusal, namesake } of checked) {
    const path = [...folders, file.name].join("/");
    refused = refused.filter(({ id }) => id !== path);
    if (refusal) refused.push({ id: path, refusal });
    else if (!namesake || choice)
      waiting.push({ path, file, folders, replace: choice === "Replace" && namesake?.id, share: 0 });
  }
  show();
  if (refused.length) announce(`${counted(refused.length, "file")} could not be added.`);
  if (wasIdle) await sendAll();
}

async function check(arrivals) {
  const checked = [];
  for (let at = 0; at < arrivals.length; at += CHECKED_AT_ONCE) {
    const some = arrivals.slice(at, at + CHECKED_AT_ONCE);
    const verdicts = await get("arrivals", {
      json: some.map(({ file, folders }) => ({ name: file.name, size: file.size, folders })),
    });
    checked.push(...some.map((arrival, number) => ({ ...arrival, ...verdicts[number] })));
  }
  return checked;
}

function askAboutClashes(clashes) {
  const title =
    clashes.length > 1
      ? `${clashes.length} of these files are here already`
      : `${clashes[0].file.name} is here already`;
  const names = clashes.slice(0, 6).map(({ file, namesake }) => element("li", {}, `${namesake.folder}/${file.name}`));
  const content = [
    element("ul.names", {}, names, clashes.length > 6 && element("li", {}, "…")),
    element(
      "p",
      {},
      "If you replace a file, answers come from the new one alone. Your own files on disk are never changed.",
    ),
  ];
  return choose(title, content, ["Replace", "Keep both"]);
}

async function sendAll() {
  while (waiting.length) {
    const [next] = waiting;
    let isBusy = false;
    await send(next).catch(
      onRefusal((refusal, status) => {
        isBusy = status === 429;
        if (!isBusy) refused.push({ id: next.path, refusal });
      }),
    );
    if (isBusy) await new Promise((resolve) => setTimeout(resolve, BUSY_MS));
    else waiting.shift();
    show();
    if (waiting.length < LISTED || waiting.length % LISTED === 0) checkStatus();
  }
}

/** Unlike fetch, XMLHttpRequest reports how much has been sent. */
function send(entry) {
  const query = new URLSearchParams({ name: entry.file.name, ...(entry.replace && { replace: entry.replace }) });
  for (const folder of entry.folders) query.append("folder", folder);
  const request = Object.assign(new XMLHttpRequest(), { responseType: "json" });
  request.upload.onprogress = ({ loaded, total }) => {
    entry.share = loaded / total;
    show();
  };
  request.open("POST", `/api/documents?${query}`);
  request.send(entry.file);
  return new Promise((resolve, reject) => {
    request.onload = () => (request.status < 300 ? resolve() : reject(refusalOf(request.status, request.response)));
    request.onerror = () => reject(new Refusal(UNREACHABLE));
  });
}

function show() {
  const sending = waiting.slice(0, LISTED).map(({ path, share }) => ({ id: path, share }));
  const unlisted = Math.max(waiting.length - LISTED, 0);
  const entries = [...sending, ...refused.slice(0, 10 * LISTED)];
  update(
    $("#uploads"),
    [...entries, ...(unlisted || refused.length > 1 ? [{ id: "", unlisted, refusals: refused.length }] : [])],
    draw,
  );
  const unsent = sending.map(({ id }) => ({ id, refusal: INTERRUPTED }));
  const others = unlisted ? [{ id: counted(unlisted, "other file"), refusal: INTERRUPTED }] : [];
  sessionStorage.setItem("not taken", JSON.stringify([...unsent, ...others, ...refused.slice(0, 10 * LISTED)]));
}

function dismiss(keeps) {
  refused = refused.filter(keeps);
  show();
}

function draw({ id, share, refusal, unlisted, refusals }) {
  if (!id) {
    const clear = refusals > 1 && button(".as-link", () => dismiss(() => false), `Dismiss all ${refusals}`);
    return element("li.note", {}, unlisted && `${counted(unlisted, "other file")} to send. `, clear);
  }
  const name = element("span.name", { title: id }, element("span", { dir: "auto" }, id));
  if (!refusal)
    return element(
      "li",
      {},
      element("div.entry", {}, name, element("progress", { value: share, ariaLabel: `Sending ${id}` })),
    );
  const close = iconButton("close", `Dismiss ${id}`, () => dismiss((other) => other.id !== id));
  const entry = element("div.entry", {}, name, element("span.badge", {}, "Not added"), close);
  return element("li.failed", {}, entry, element("p.trouble", {}, refusal));
}

addEventListener("beforeunload", (event) => waiting.length && event.preventDefault());
show();
