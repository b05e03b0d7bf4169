// Taking files and whole folders, dropped anywhere on the page or chosen in a dialog.

import { $, $$ } from "../shell/dom.js";
import { upload } from "./uploads.js";

const hint = $("#drop-hint");
const hasFiles = (event) => event.dataTransfer.types.includes("Files");
const isHidden = (name) => name.startsWith(".");

/** The files under a dropped entry, each with the names of the folders that lead to it. */
async function filesIn(entry, folders) {
  if (entry.isFile) return [{ file: await new Promise((resolve, reject) => entry.file(resolve, reject)), folders }];
  const [reader, found] = [entry.createReader(), []];
  for (;;) {
    const batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!batch.length) return found.flat();
    for (const inner of batch) if (!isHidden(inner.name)) found.push(await filesIn(inner, [...folders, entry.name]));
  }
}

addEventListener("dragover", (event) => {
  if (!hasFiles(event)) return;
  event.preventDefault();
  const { items } = event.dataTransfer;
  const asPhoto =
    event.target.closest?.("[data-takes-photo]") && items.length === 1 && items[0].type.startsWith("image/");
  hint.textContent = asPhoto ? "Drop to use this photo here" : "Drop to add to your files";
  hint.hidden = false;
});

addEventListener("dragleave", (event) => {
  if (!event.relatedTarget) hint.hidden = true;
});

addEventListener("drop", async (event) => {
  hint.hidden = true;
  if (!hasFiles(event) || event.defaultPrevented) return;
  event.preventDefault();
  // The items can be read only until this handler first waits.
  const dropped = [...event.dataTransfer.items]
    .filter(({ kind }) => kind === "file")
    .map((item) => {
      const entry = item.webkitGetAsEntry();
      return entry?.isDirectory ? filesIn(entry, []) : { file: item.getAsFile(), folders: [] };
    });
  await upload((await Promise.all(dropped)).flat());
});

for (const button of $$("[data-choose]")) button.onclick = () => $(`#${button.dataset.choose}`).click();

for (const input of [$("#choose-files"), $("#choose-folder")]) {
  input.onchange = () => {
    const chosen = [...input.files].map((file) => ({ file, folders: file.webkitRelativePath.split("/").slice(0, -1) }));
    input.value = "";
    upload(chosen.filter(({ file, folders }) => !folders.length || ![...folders, file.name].some(isHidden)));
  };
}
