// Stepping from one citation of an answer to the next.

import { citationAddress } from "../conversation/answer.js";
import { thread, watchThread } from "../conversation/thread.js";
import { address, adjust, watch } from "../shell/address.js";
import { $, $$ } from "../shell/dom.js";

const stepper = $("#citations");

function current() {
  const [id, number] = address.cite?.split(".") ?? [];
  const turn = thread?.turns.find((each) => each.id === id);
  return { turn, number: Number(number), count: turn?.answer?.citations.length ?? 0 };
}

function show() {
  const { number, count } = current();
  stepper.hidden = count < 2;
  $("span", stepper).textContent = `Citation ${number} of ${count}`;
  for (const card of $$("[data-cite]")) card.ariaCurrent = card.dataset.cite === address.cite ? "true" : null;
}

$$("button", stepper).forEach((button, at) => {
  button.onclick = () => {
    const { turn, number, count } = current();
    adjust(citationAddress(turn, ((number - 1 + (at ? 1 : count - 1)) % count) + 1));
  };
});

watch(["cite"], show);
watchThread(show);
