// The files and folders that questions, searches and tables keep to.

import { address, adjust, watch } from "./address.js";
import { $$, button, counted, element, fill, iconButton, kindIcon } from "./dom.js";
import { get, latest } from "./server.js";
import { watchFiles } from "./status.js";

const NAMED = 3;

export const chosen = () => address.in?.split(",") ?? [];
export const within = () => (address.in ? chosen() : null);

export function setChosen(id, isChosen) {
  adjust({ in: [...chosen().filter((other) => other !== id), ...(isChosen ? [id] : [])].join(",") });
}

/** Chips for some labelled files and folders. With `remove`, each can be taken away. */
export function scopeChips(labels, remove) {
  const chip = ({ id, name, kind }) =>
    element(
      "span.chip",
      {},
      kindIcon(kind),
      element("span", {}, name),
      remove && iconButton("close", `Stop keeping to ${name}`, () => remove(id)),
    );
  const rest = labels.slice(NAMED);
  const title = rest.map(({ name }) => name).join("\n");
  return [
    labels.slice(0, NAMED).map(chip),
    rest.length && element("span.chip", { title }, `and ${counted(rest.length, "other")}`),
  ];
}

const show = latest(async (signal) => {
  const labels = address.in ? await get("labels", { json: chosen(), signal }) : [];
  for (const place of $$(".scope")) {
    const chips = scopeChips(labels, (id) => setChosen(id, false));
    const clear = labels.length > 1 && button(".as-link", () => adjust({ in: "" }), "Use all files");
    fill(place, labels.length && [element("span.note", {}, "Only in"), chips, clear]);
  }
});

watch(["in"], show);
watchFiles(show);
