// One row of the tree: a folder, or a file with its state and what can be done about it.

import { link } from "../shell/address.js";
import { button, counted, element, icon, iconButton, kindIcon } from "../shell/dom.js";
import { askFor, choose } from "../shell/notices.js";
import { setChosen } from "../shell/scope.js";
import { call } from "../shell/server.js";
import { checkStatus } from "../shell/status.js";

const BADGES = {
  waiting: "Waiting",
  reading: "Reading",
  failed: "Not read",
  locked: "Locked",
  changed: "Changed",
  missing: "Missing",
};
const CURES = {
  failed: ["Try again", readAgain],
  changed: ["Read it again", readAgain],
  locked: ["Enter its password", unlock],
  missing: ["Remove it", remove],
};

export function treeRow(row, { toggle, showMore }) {
  const item = element("li", { className: row.unread ? "failed" : (row.state ?? "") });
  item.style.setProperty("--depth", row.depth);
  if (row.kind === "more") {
    item.append(button(".name.as-link", () => showMore(row.id), `Show more (${row.files.toLocaleString()} left)`));
    return item;
  }
  const label = element("span", { dir: "auto", title: row.name }, row.name);
  const name =
    row.kind === "folder" ? folderName(row, label, toggle) : link(".name", { doc: row.id }, kindIcon(row.kind), label);
  name.ariaCurrent = row.isOpen ? "true" : null;
  const state = row.unread ? `${row.unread.toLocaleString()} not read` : BADGES[row.state];
  const badge = state && element("span.badge", {}, state);
  item.append(
    element(
      "div.entry",
      {},
      checkbox(row),
      name,
      badge,
      iconButton("trash", `Remove ${row.name}`, () => remove(row)),
    ),
  );
  if (row.cause) item.append(trouble(row));
  return item;
}

function folderName(row, label, toggle) {
  const count = element("small", { title: counted(row.files, "file") }, row.files.toLocaleString());
  const name = button(".name", () => toggle(row.id), icon(row.open ? "down" : "right"), label, " ", count);
  return Object.assign(name, { ariaExpanded: row.open });
}

function checkbox({ id, name, choosable, isChosen, isCovered }) {
  const disabled = isCovered || !(choosable || isChosen);
  const onchange = ({ target }) => setChosen(id, target.checked);
  const box = element("input", {
    type: "checkbox",
    checked: isChosen,
    disabled,
    onchange,
    ariaLabel: `Keep to ${name}`,
  });
  return element("label.tick", {}, box);
}

function trouble(row) {
  const [words, cure] = CURES[row.state] ?? [];
  return element("p.trouble", {}, `${row.cause} ${row.cure} `, cure && button(".as-link", () => cure(row), words));
}

async function readAgain({ id }, password) {
  await call(`documents/${id}/read`, { json: { password } });
  await checkStatus();
}

async function unlock(row) {
  const password = await askFor(`Unlock ${row.name}`, "Password (it is used once, and not kept)", "Unlock", {
    type: "password",
  });
  if (password) await readAgain(row, password);
}

async function remove({ id, name, kind }) {
  const words =
    "Answers that rest on it go too. A copy that was added through this page is deleted. Your own files stay where they are.";
  if (!(await choose(`Remove ${name}?`, element("p", {}, words), ["Remove"]))) return;
  await call(kind === "folder" ? `folders/${id}` : `/api/documents/${id}`, { method: "DELETE" });
  await checkStatus();
}
