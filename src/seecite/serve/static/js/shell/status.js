// What the server holds and is doing. It is asked often while there is work, and seldom otherwise.

import { get, latest, onRefusal } from "./server.js";

const [BUSY_MS, IDLE_MS] = [600, 3000];
const [statusWatchers, fileWatchers] = [[], []];
let timer;

export let status = null;

export const watchStatus = (onStatus) => statusWatchers.push(onStatus);

/** Call a function when the library's files may have changed. */
export const watchFiles = (onChange) => fileWatchers.push(onChange);

export const checkStatus = latest(async (signal) => {
  clearTimeout(timer);
  const before = status;
  try {
    status = await get("status", { signal });
  } catch (error) {
    onRefusal((message, code) => {
      status = { downloads: [], ...status, lost: code === 401 ? null : message, revision: null };
    })(error);
  }
  for (const onStatus of statusWatchers) onStatus();
  if (before && status.revision && before.revision !== status.revision) tellOfFiles();
  if (!document.hidden) timer = setTimeout(checkStatus, status.waiting || status.downloads.length ? BUSY_MS : IDLE_MS);
});

function tellOfFiles() {
  for (const onChange of fileWatchers) onChange();
}

// A file that was edited on disk changes nothing in the library, but whoever edited it had to leave this window.
addEventListener("focus", () => status?.revision && tellOfFiles());
document.addEventListener("visibilitychange", checkStatus);
