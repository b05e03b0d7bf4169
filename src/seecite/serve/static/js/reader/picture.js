// A page or picture, with its words laid invisibly over it so that they can be selected, and with its marks.

import { afterFrame, element, fill } from "../shell/dom.js";
import { boxIn, rangesIn } from "./marks.js";

const ruler = new OffscreenCanvas(1, 1).getContext("2d");
ruler.font = "100px sans-serif";

export function drawPicture(piece, description) {
  const { image, item } = piece;
  const words = piece.words.map(([text, offset, ...box]) => ({ text, offset, box }));
  const marks = rangesIn(item).flatMap(([start, end, name]) => {
    const inside = words.filter(({ text, offset }) => offset < end && start < offset + text.length);
    return start < end ? lines(inside).map((line) => at(element(`div.mark.${name}`), union(line))) : [];
  });
  const box = boxIn(item);
  image.alt = description;
  const layer = element("div.words");
  // Laying out every word takes longer than showing the picture, and nobody sees them.
  afterFrame(() => {
    if (layer.isConnected)
      fill(
        layer,
        lines(words).map((line) => [line.map((word) => drawWord(word, image)), element("br")]),
      );
  });
  const page = element("div.page", {}, image, marks, box && at(element("div.mark.current.region"), box), layer);
  page.dataset.item = item;
  return page;
}

/** Put an element over a box, whose sides are fractions of the page. */
export function at(made, [left, top, right, bottom]) {
  const percent = (fraction) => `${100 * fraction}%`;
  Object.assign(made.style, {
    left: percent(left),
    top: percent(top),
    width: percent(right - left),
    height: percent(bottom - top),
  });
  return made;
}

function drawWord({ text, box: [left, top, right, bottom] }, image) {
  const height = ((bottom - top) * image.naturalHeight) / image.naturalWidth;
  const stretch = (right - left) / ((height * ruler.measureText(text).width) / 100);
  const word = element("span", {}, `${text} `);
  word.style.cssText = `left:${100 * left}%;top:${100 * top}%;font-size:${100 * height}cqw;scale:${stretch} 1`;
  return word;
}

/** Runs of words that stand side by side. */
function lines(words) {
  const runs = [];
  for (const word of words) {
    const last = runs.at(-1)?.at(-1).box;
    const middle = (word.box[1] + word.box[3]) / 2;
    if (last && last[1] <= middle && middle <= last[3]) runs.at(-1).push(word);
    else runs.push([word]);
  }
  return runs;
}

const union = (words) =>
  [Math.min, Math.min, Math.max, Math.max].map((outermost, side) => outermost(...words.map(({ box }) => box[side])));
