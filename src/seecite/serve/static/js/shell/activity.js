// The strip above the view: models that are downloading, files that are being read, and a server that has gone.

import { $, button, counted, element, problem, update } from "./dom.js";
import { call } from "./server.js";
import { checkStatus, status, watchStatus } from "./status.js";

const megabytes = (bytes) => `${Math.round(bytes / 1e6).toLocaleString()} MB`;

function entries() {
  const { lost, error, downloads, waiting, reading, share_done: share } = status;
  if (lost) return [{ id: "lost", trouble: lost }];
  return [
    ...downloads.map(({ name, done, size }) => ({
      id: name,
      words: `Downloading the model ${name}. This happens once.`,
      count: `${megabytes(done)} of ${megabytes(size)}`,
      share: done / (size || 1),
    })),
    waiting && {
      id: "reading",
      words: `Reading ${reading || "your files"}`,
      count: `${counted(waiting, "file")} to go`,
      share,
    },
    error && { id: "error", trouble: `Reading has stopped. ${error}`, canRetry: true },
  ].filter(Boolean);
}

function draw({ words, count, share, trouble, canRetry }) {
  if (trouble) return element("div", {}, problem(trouble), canRetry && button("", checkFolders, "Try again"));
  const bar = element("progress", { value: share, ariaLabel: words });
  return element("div", {}, element("span.grow", {}, words), element("span.note", {}, count), bar);
}

export async function checkFolders() {
  await call("refresh", { method: "POST" });
  await checkStatus();
}

watchStatus(() => update($("#activity"), entries(), draw));
