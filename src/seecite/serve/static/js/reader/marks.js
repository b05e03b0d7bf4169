// What the address and the find bar ask to have marked.

import { address } from "../shell/address.js";

const numbers = (text) => text?.split("-").map(Number) ?? [];
let matches = [];

/** The marks of the matches that are being stepped through. */
export function setMatches(marks) {
  matches = marks.map(numbers);
}

/** The ranges to mark in an item's text, each as its start, its end and a class. */
export function rangesIn(item) {
  const [marked, start, end] = numbers(address.mark);
  const others = matches.filter(([own, first]) => own === item && !(own === marked && first === start));
  return [
    ...(marked === item ? [[start, end, "current"]] : []),
    ...others.map(([, first, last]) => [first, last, "match"]),
  ];
}

/** The region to mark on an item's picture. */
export function boxIn(item) {
  const [marked, ...box] = numbers(address.box);
  return marked === item ? box : null;
}

export const markedItem = () => numbers(address.mark ?? address.box)[0];

export const markedTime = () => numbers(address.time);

/** The same ranges, counted from the start of a part of the text. */
export const shifted = (ranges, offset) => ranges.map(([start, end, name]) => [start - offset, end - offset, name]);
