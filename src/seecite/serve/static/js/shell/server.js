// Calling the server.

import { element } from "./dom.js";

export const UNREACHABLE = "The server cannot be reached. Is seecite serve still running?";

/** Something that the server would not or could not do, in words for a person. */
export class Refusal extends Error {
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

export function refusalOf(status, body) {
  if (status === 401) dispatchEvent(new Event("seecite-signed-out"));
  const fallback = status === 413 ? "That is over the size limit." : `The server failed (${status}). See its log.`;
  return new Refusal(body?.error?.message ?? fallback, status);
}

/** `route` is under /api/workspace, unless it starts with a slash. With `json`, the default method is POST. */
export async function call(route, { json, headers, ...options } = {}) {
  const body = json && { method: "POST", body: JSON.stringify(json) };
  const request = { ...body, ...options, headers: { "Content-Type": "application/json", ...headers } };
  const response = await fetch(urlOf(route), request).catch(unreachable);
  if (!response.ok) throw refusalOf(response.status, await response.json().catch(() => null));
  return response;
}

export async function get(route, options) {
  const value = await (await call(route, options)).json().catch(unreachable);
  options?.signal?.throwIfAborted();
  return value;
}

export const urlOf = (route) => (route.startsWith("/") ? route : `/api/workspace/${route}`);

/** The server-sent events of a call, each as its name and its data. */
export async function* events(route, options) {
  const response = await call(route, { ...options, headers: { Accept: "text/event-stream" } });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let held = "";
  for (;;) {
    const { done, value } = await reader.read().catch(unreachable);
    if (done) return;
    const blocks = (held + value).split("\n\n");
    held = blocks.pop();
    for (const block of blocks) {
      options?.signal?.throwIfAborted();
      const [name, data] = block.split("\n").map((line) => line.slice(line.indexOf(" ") + 1));
      yield [name, JSON.parse(data)];
    }
  }
}

/** Save a reply as a file. If it is refused, the page stays as it is. */
export async function download(name, route, options) {
  const href = URL.createObjectURL(await (await call(route, options)).blob());
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Wrap a function that takes a signal, so that each call cancels the one before and a late reply never wins. */
export function latest(action) {
  let controller;
  return (...more) => {
    controller?.abort();
    controller = new AbortController();
    return action(controller.signal, ...more);
  };
}

/** For a `catch` that shows a refusal in place, and lets anything else pass. */
export const onRefusal = (show) => (error) => {
  if (!(error instanceof Refusal)) throw error;
  show(error.message, error.status);
};

function unreachable(error) {
  throw error.name === "AbortError" ? error : new Refusal(UNREACHABLE);
}
