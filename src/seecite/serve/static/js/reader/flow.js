// A document's text, from its blocks: headings, paragraphs, lists, fields, code and tables.

import { element, withMarks } from "../shell/dom.js";
import { rangesIn, shifted } from "./marks.js";

const CELL_BAR = " | ".length;
const UNBROKEN = 16;
const FIGURE = /^[-−(+]?\p{Sc}?\s?\d[\d.,\s]*[%)]?$/u;

/** Adds a piece to the text so far. A table that runs on from the last piece is joined to it. */
export function addBlocks(flow, piece) {
  const ranges = rangesIn(piece.item);
  const marked = (text, offset) => (ranges.length ? withMarks(text, shifted(ranges, offset ?? Infinity)) : text);
  for (const block of piece.blocks) {
    const made = block.kind === "table" ? addTable(flow, block, marked) : [flow.appendChild(drawWords(block, marked))];
    for (const each of made) each.dataset.item = piece.item;
  }
}

function drawWords(block, marked) {
  const words = marked(block.text, block.span?.[0]);
  const drawn = (tag, ...children) => element(tag, { dir: "auto" }, ...children);
  switch (block.kind) {
    case "heading":
      return drawn(`h${Math.min(block.level + 1, 6)}`, words);
    case "list item": {
      const entry = drawn(
        "p.entry",
        element("span.marker", {}, block.marker === "-" ? "•" : block.marker),
        " ",
        element("span", {}, words),
      );
      entry.style.setProperty("--depth", block.depth);
      return entry;
    }
    case "field":
      return drawn("p.field", element("b", {}, marked(block.label.text, block.label.span?.[0]), ": "), words);
    case "code":
      return drawn("pre", words);
    default:
      return drawn(block.kind === "paragraph" ? "p" : "p.note", words);
  }
}

/** Gives the rows that it added. */
function addTable(flow, { header, rows, number, title }, marked) {
  const holdsFigures = (column) => {
    const filled = rows.map(({ cells }) => cells[column]).filter(Boolean);
    return 2 * filled.filter((text) => FIGURE.test(text)).length > filled.length;
  };
  const classes = (header ?? rows[0])?.cells.map((_, column) => (holdsFigures(column) ? "figure" : ""));
  const drawRow = (row, tag) => {
    let offset = row.start;
    const cells = row.cells.map((text, column) => {
      const cell = element(text ? tag : "td", { dir: "auto", className: classes[column] ?? "" }, marked(text, offset));
      cell.classList.toggle("short", text.length <= UNBROKEN);
      offset += [...text].length + CELL_BAR;
      return cell;
    });
    return element("tr", {}, cells);
  };
  const key = JSON.stringify([number, title, header?.cells]);
  const head = header && drawRow(header, "th");
  if (flow.lastElementChild?.dataset.table !== key) {
    const table = element(
      "table",
      {},
      title && element("caption", {}, title),
      head && element("thead", {}, head),
      element("tbody"),
    );
    flow.appendChild(element("div.table-frame", { tabIndex: 0 }, table)).dataset.table = key;
  }
  const table = flow.lastElementChild.firstChild;
  // Each part repeats the header, and the mark may be in any of them.
  if (head?.querySelector("mark.current")) table.tHead.replaceChildren(head);
  const drawn = rows.map((row) => drawRow(row, "td"));
  table.tBodies[0].append(...drawn);
  return [head, ...drawn].filter(Boolean);
}
