// A photo for a question or a search: chosen, pasted or dropped on its form.

import { $, element, fill, iconButton } from "./dom.js";
import { Refusal } from "./server.js";

const LARGEST = 28e6;

export const isPhoto = (file) => file.type.startsWith("image/") || /\.hei[cf]$/i.test(file.name);

/** Holds a form's photo as a data: URL. `zone` is where one can be dropped. */
export class PhotoSlot {
  url = null;

  constructor(form, zone, onChange = () => {}) {
    Object.assign(this, { place: $(".photo", form), onChange });
    const input = element("input", { type: "file", accept: "image/*,.heic,.heif", hidden: true });
    input.onchange = async () => {
      if (input.files[0]) await this.#read(input.files[0]);
      input.value = "";
    };
    form.append(input);
    $(".add-photo", form).onclick = () => input.click();
    form.addEventListener("paste", ({ clipboardData }) => {
      // Office programs copy text with a picture of it.
      const photo = !clipboardData.types.includes("text/plain") && [...clipboardData.files].find(isPhoto);
      if (photo) this.#read(photo);
    });
    zone.dataset.takesPhoto = "";
    zone.addEventListener("drop", (event) => {
      const { files } = event.dataTransfer;
      if (files.length !== 1 || !isPhoto(files[0])) return;
      event.preventDefault();
      this.#read(files[0]);
    });
  }

  set(url) {
    this.url = url;
    const remove = iconButton("close", "Remove the photo", () => this.#change(null));
    fill(this.place, url && element("span.chip", {}, element("img", { src: url, alt: "" }), "Photo", remove));
  }

  #change(url) {
    this.set(url);
    this.onChange();
  }

  async #read(file) {
    if (file.size > LARGEST) throw new Refusal(`${file.name} is over ${LARGEST / 1e6} MB. Use a smaller copy.`);
    const reader = new FileReader();
    await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }).readAsDataURL(file));
    this.#change(reader.result);
  }
}
