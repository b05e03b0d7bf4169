// Saying which model answers, and how to connect a stronger one.

import { $, $$, button, fill } from "./dom.js";
import { get } from "./server.js";

const explain = () => $("#model-dialog").showModal();

function describe({ name, host, small }) {
  if (host)
    return [
      name ?? host,
      `${name ?? "The model"} at ${host} answers. It is sent the parts of your files that it reads.`,
    ];
  const short = name.split("/").at(-1);
  if (!small) return [short, `${short} answers, on the computer that runs seecite. Your files go nowhere else.`];
  return [
    "Built-in models",
    "Small built-in models answer, so your files go nowhere else. They are best at looking things up.",
  ];
}

$("#model").onclick = explain;

export const modelInUse = get("model");

modelInUse.then((model) => {
  const [label, sentence] = describe(model);
  $("#model span").textContent = label;
  $("#model").ariaLabel = `Model: ${label}`;
  $("#model-now").textContent = model.small ? `${sentence} Pictures are read by ${model.name}.` : sentence;
  for (const place of $$(".who-answers")) {
    fill(place, `${sentence} `, model.small && button(".as-link", explain, "Connect a stronger model"));
  }
});
