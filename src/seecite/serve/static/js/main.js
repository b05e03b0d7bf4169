// Starts the app. Each module looks after its own part of the page, and they meet only in the address and the status.

import "./shell/layout.js";
import "./shell/activity.js";
import "./shell/keys.js";
import "./shell/model.js";
import "./shell/scope.js";
import "./shell/sign-in.js";
import "./sources/tree.js";
import "./sources/dropping.js";
import "./conversation/composer.js";
import "./conversation/list.js";
import "./reader/reader.js";
import "./reader/citations.js";
import "./reader/find.js";
import "./reader/outline.js";
import "./reader/selection.js";
import "./explore/search.js";
import "./explore/table.js";
import "./explore/map.js";
import { notify } from "./shell/notices.js";
import { Refusal } from "./shell/server.js";
import { checkStatus } from "./shell/status.js";

addEventListener("unhandledrejection", (event) => {
  const { reason } = event;
  if (reason.name === "AbortError" || reason instanceof Refusal) event.preventDefault();
  if (reason.name !== "AbortError" && reason.status !== 401) notify(reason.message, { isProblem: true });
});

checkStatus();
