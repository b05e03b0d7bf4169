// Building elements. Text is only ever set as text, so nothing in a document can run.

const FRAME_MS = 50;

export const $ = (selector, root = document) => root.querySelector(selector);
export const $$ = (selector, root = document) => [...root.querySelectorAll(selector)];

/** `tag` may have classes, as in "p.note". Children that are empty or false are left out. */
export function element(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const made = Object.assign(document.createElement(name), properties);
  made.classList.add(...classes);
  return fill(made, ...children);
}

export function fill(parent, ...children) {
  parent.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return parent;
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return fill(made, ...children);
}

export const icon = (name) =>
  shape("svg", { class: "glyph", "aria-hidden": true }, shape("use", { href: `icons.svg#${name}` }));

const KINDS = {
  folder: "folder",
  picture: "picture",
  video: "video",
  audio: "audio",
  slides: "slides",
  mail: "mail",
  sheet: "table",
};
export const kindIcon = (kind) => icon(KINDS[kind] ?? "file");

export const button = (tag, onclick, ...children) => element(`button${tag}`, { type: "button", onclick }, ...children);

export function iconButton(name, label, onclick) {
  return Object.assign(button(".icon", onclick, icon(name)), { ariaLabel: label, title: label });
}

export const problem = (message) => element("p.problem", { role: "alert" }, icon("warning"), message);

export const counted = (number, noun) => `${number.toLocaleString()} ${noun}${number === 1 ? "" : "s"}`;

/** Text with some ranges marked. As on the server, offsets count code points. */
export function withMarks(text, marks) {
  const [letters, parts] = [[...text], []];
  let at = 0;
  for (const [first, last, className = ""] of marks.toSorted((one, other) => one[0] - other[0])) {
    const [start, end] = [Math.max(first, at), Math.min(last, letters.length)];
    if (end <= start) continue;
    parts.push(letters.slice(at, start).join(""), element("mark", { className }, letters.slice(start, end).join("")));
    at = end;
  }
  return [...parts, letters.slice(at).join("")];
}

const drawnFrom = new WeakMap();
const FOCUSABLE = "a, button, input";

/** Make a list show these entries. Those that have not changed keep their elements, and the focus keeps its place. */
export function update(list, entries, draw) {
  const old = new Map([...list.children].map((child) => [drawnFrom.get(child), child]));
  const focused = [...list.children].find((child) => child.contains(document.activeElement));
  const [row, control] = focused
    ? [[...list.children].indexOf(focused), $$(FOCUSABLE, focused).indexOf(document.activeElement)]
    : [];
  const wanted = entries.map((entry) => {
    const signature = JSON.stringify(entry);
    const child = old.get(signature) ?? draw(entry);
    old.delete(signature);
    drawnFrom.set(child, signature);
    child.dataset.id = entry.id;
    return child;
  });
  const kept = new Set(wanted);
  for (const child of [...list.children]) if (!kept.has(child)) child.remove();
  wanted.forEach((child, at) => {
    if (list.children[at] !== child) list.insertBefore(child, list.children[at] ?? null);
  });
  if (focused && !focused.contains(document.activeElement)) {
    const heir = wanted.find((child) => child.dataset.id === focused.dataset.id) ?? wanted[row] ?? wanted.at(-1);
    if (heir) ($$(FOCUSABLE, heir)[control] ?? $(FOCUSABLE, heir))?.focus({ preventScroll: true });
  }
}

/** Call a function once what has just been changed is on screen. */
export const afterFrame = (action) => requestAnimationFrame(() => setTimeout(action, FRAME_MS));

/** Call a function once typing has paused. */
export function debounced(action, delay = 150) {
  let timer;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, delay);
  };
}
