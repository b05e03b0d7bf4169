// Signing in to a server that has a token, and out again.

import { $ } from "./dom.js";
import { call, onRefusal } from "./server.js";
import { status, watchStatus } from "./status.js";

const dialog = $("#sign-in");

addEventListener("seecite-signed-out", () => dialog.open || dialog.showModal());

$("form", dialog).onsubmit = (event) => {
  event.preventDefault();
  const { token } = event.target.elements;
  call("/api/session", { json: { token: token.value } }).then(
    () => location.reload(),
    onRefusal((message) => {
      $(".problem", dialog).textContent = message;
      token.select();
    }),
  );
};

$("#sign-out").onclick = async () => {
  await call("/api/session", { method: "DELETE" });
  sessionStorage.clear();
  location.replace(location.pathname);
};

watchStatus(() => {
  $("#sign-out").hidden = !status.signed_in;
});
