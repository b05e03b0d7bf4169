// The state of the page, kept in its address so that Back, reload and bookmarks work.

import { element } from "./dom.js";

const OF_READER = ["page", "mark", "box", "time", "cite", "find", "zoom", "outline", "text", "wide"];
const read = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const watchers = [];

export let address = read();

function hashWith(changes) {
  // Another file, or none, starts afresh. Another place in the same file keeps the reader's settings.
  const stale = "doc" in changes ? OF_READER.slice(0, changes.doc === address.doc ? 5 : undefined) : [];
  const kept = Object.entries(address).filter(([name]) => !stale.includes(name));
  const merged = Object.entries({ ...Object.fromEntries(kept), ...changes });
  return `#${new URLSearchParams(merged.filter(([, value]) => value))}`;
}

/** Change some parts of the address, as a step that Back undoes. An empty value takes its part out. */
export function go(changes) {
  const hash = hashWith(changes);
  if (hash !== (location.hash || "#")) history.pushState(null, "", hash);
  tellWatchers();
}

/** The same, for small changes that Back should pass over. */
export function adjust(changes) {
  history.replaceState(null, "", hashWith(changes));
  tellWatchers();
}

/** Call a function at the start, and whenever one of these parts changes. */
export function watch(names, onChange) {
  watchers.push([names, onChange]);
  queueMicrotask(onChange);
}

function tellWatchers() {
  const before = address;
  const now = read();
  address = now;
  for (const [names, onChange] of watchers) if (names.some((name) => before[name] !== now[name])) onChange();
}

/** Make a link change only the parts that a function gives. It can still be copied, or opened in a new tab. */
export function bind(anchor, changes) {
  const aim = () => anchor.setAttribute("href", hashWith(changes()));
  anchor.onpointerenter = anchor.onfocus = aim;
  anchor.onclick = (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(changes());
  };
  aim();
  return anchor;
}

export const link = (classes, changes, ...children) => bind(element(`a${classes}`, {}, ...children), () => changes);

addEventListener("popstate", tellWatchers);
