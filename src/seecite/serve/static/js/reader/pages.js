// Fetching the reader's pages. The next and the last are fetched ahead, pictures and all, so that a turn is instant.

import { element } from "../shell/dom.js";
import { pictureUrl } from "../shell/places.js";
import { get } from "../shell/server.js";

const [HELD, EDGE_STEP, LARGEST_EDGE] = [12, 500, 3000];
const held = new Map();

export const forgetPages = () => held.clear();

/** The size to have a page drawn in, for its width on screen. */
export const edgeFor = (width) =>
  Math.min(Math.ceil((1.42 * width * devicePixelRatio) / EDGE_STEP) * EDGE_STEP || EDGE_STEP, LARGEST_EDGE);

export const isRecording = (page) => ["video", "audio"].includes(page.kind);

/** A page, in which each piece that has a picture also has its loaded `image`. */
export function pageOf(document, number, edge) {
  const key = [document, number, edge].join();
  const page = held.get(key) ?? fetchPage(document, number, edge);
  held.delete(key);
  held.set(key, page);
  if (held.size > HELD) held.delete(held.keys().next().value);
  page.catch(() => held.delete(key));
  return page;
}

async function fetchPage(document, number, edge) {
  const page = await get(`documents/${document}/pages/${number}`);
  const pictured = isRecording(page) ? [] : page.pieces.filter(({ picture }) => picture);
  await Promise.all(
    pictured.map(async (piece) => {
      const image = element("img", { src: pictureUrl(piece.picture, edge), draggable: false });
      piece.image = await image.decode().then(
        () => image,
        () => null,
      );
    }),
  );
  return page;
}
