// Showing a place in a file: its name, and its picture.

import { element, kindIcon } from "./dom.js";

export function pictureUrl({ document, box = [], ...place }, edge) {
  const query = new URLSearchParams({ ...place, edge, crop: box.length > 0 });
  for (const side of box) query.append("box", side);
  return `/api/documents/${document}/picture?${query}`;
}

/** It goes away if the picture cannot be drawn. The reader says why. */
export function thumbnail(picture, edge) {
  const image = element("img.thumbnail", { src: pictureUrl(picture, edge), alt: "", loading: "lazy" });
  image.onerror = () => image.remove();
  return image;
}

export const placeWords = ({ name, position }) => [name, position].filter(Boolean).join(", ");

export function placeLine({ name, position, folder, kind }) {
  const words = [
    element("b", { dir: "auto" }, name),
    position && `, ${position}`,
    "\u2002",
    element("span.folder", {}, folder),
  ];
  return element("span.place", {}, kindIcon(kind), element("span", {}, words));
}

export function clock(seconds) {
  const [hours, minutes, rest] = [seconds / 3600, (seconds / 60) % 60, seconds % 60].map(Math.floor);
  const twoDigits = (number) => String(number).padStart(2, "0");
  return `${hours ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(rest)}`;
}

/** The time for today, and the date for other days. */
export function when(seconds) {
  const [date, now] = [new Date(seconds * 1000), new Date()];
  if (date.toDateString() === now.toDateString()) return date.toLocaleTimeString([], { timeStyle: "short" });
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString([], { day: "numeric", month: "short", year });
}
