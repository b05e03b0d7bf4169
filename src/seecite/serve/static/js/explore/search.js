// Searching by words, a photo or both.

import { address, go, watch } from "../shell/address.js";
import { $, element, fill } from "../shell/dom.js";
import { PhotoSlot } from "../shell/photo.js";
import { within } from "../shell/scope.js";
import { latest } from "../shell/server.js";
import { watchFiles } from "../shell/status.js";
import { showResults } from "./results.js";

const DAY_MS = 86_400_000;
const [form, results] = [$("#search-form"), $("#results")];
const { q, kind, days } = form.elements;
const photo = new PhotoSlot(form, $("#view-search"), takePhoto);
/** A photo is too large for the address, which holds only a key to the last one. */
let kept = JSON.parse(sessionStorage.getItem("photo"));

function takePhoto() {
  if (photo.url) kept = { key: Date.now().toString(36), url: photo.url };
  try {
    sessionStorage.setItem("photo", JSON.stringify(kept));
  } catch {
    sessionStorage.removeItem("photo"); // A very large one does not outlast a reload.
  }
  submit();
}

function submit() {
  go({ q: q.value.trim(), kind: kind.value, days: days.value, photo: photo.url && kept.key });
}

const search = latest(async (signal) => {
  if (address.view !== "search") return;
  if (!address.q && !photo.url) {
    results.ariaBusy = null;
    return fill(
      results,
      element(
        "p.note",
        {},
        "Find pages, pictures and moments by their words or their meaning, or drop a photo here to find things that look like it.",
      ),
    );
  }
  const since = Number(address.days) ? new Date(Date.now() - address.days * DAY_MS).toISOString().slice(0, 10) : null;
  await showResults(
    results,
    { query: address.q ?? "", image: photo.url, within: within(), kind: address.kind?.split(","), since },
    signal,
  );
});

watch(["q", "kind", "days", "photo"], () => {
  for (const field of [q, kind, days]) field.value = address[field.name] ?? "";
  photo.set(address.photo && address.photo === kept?.key ? kept.url : null);
});
watch(["view", "q", "kind", "days", "photo", "in"], search);
watchFiles(search);

kind.onchange = days.onchange = submit;
form.onsubmit = (event) => {
  event.preventDefault();
  submit();
};
