// What can be done with a whole conversation.

import { address, go } from "../shell/address.js";
import { askFor, notify } from "../shell/notices.js";
import { call, download } from "../shell/server.js";

const watchers = [];

export const watchConversations = (onChange) => watchers.push(onChange);

function tellWatchers() {
  for (const onChange of watchers) onChange();
}

export async function renameConversation({ id, title: value }) {
  const title = await askFor("Rename this conversation", "Title", "Rename", {
    value,
    maxLength: 200,
    pattern: ".*\\S.*",
  });
  if (!title) return;
  await call(`conversations/${id}`, { method: "PATCH", json: { title } });
  tellWatchers();
}

export const exportConversation = ({ id, title }) =>
  download(`${title.slice(0, 60)}.html`, `conversations/${id}/export`);

export async function removeConversation({ id, title }, click) {
  if (click.detail > 1) return; // The second click of a double click would land on the next conversation.
  const wasOpen = address.c === id;
  await call(`conversations/${id}`, { method: "DELETE" });
  if (wasOpen) go({ c: "", cite: "" });
  tellWatchers();
  const undo = async () => {
    await call(`conversations/${id}/restore`, { method: "POST" });
    if (wasOpen && !address.c) go({ c: id });
    tellWatchers();
  };
  notify(`Deleted “${title.slice(0, 60)}”.`, { undo });
}
