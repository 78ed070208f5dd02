// The review queue by keyboard. A decided item stays on the page, so a slip can be put right with another key.

import { on, submit } from "./fragments.js";

const items = [...document.querySelectorAll("[data-queue] > li")];
let current = 0;
/** Decisions go one at a time, so that two on one item are stored in the order given. */
let sent = Promise.resolve();

function moveTo(position) {
  if (position === items.length) return document.querySelector("[data-next]")?.focus();
  items[position]?.focus({ preventScroll: true });
  items[position]?.scrollIntoView({ block: "center" });
}

on("focusin", "[data-queue] > li", (item) => {
  items[current].classList.remove("current");
  current = items.indexOf(item);
  item.classList.add("current");
});

on("submit", "[data-queue] form", (form, event) => {
  event.preventDefault();
  const [item, button] = [form.closest("li"), event.submitter];
  const outcome = item.querySelector(".outcome");
  item.setAttribute("aria-busy", "true");
  moveTo(items.indexOf(item) + 1);
  sent = sent.then(async () => {
    const failure = await submit(form, button).then(() => null, (error) => error.message);
    outcome.textContent = failure ?? button.dataset.done;
    outcome.classList.toggle("failed", Boolean(failure));
    item.removeAttribute("aria-busy");
    if (!failure) item.classList.add("decided");
  });
});

// A decision moves the next item's button under the pointer, where the second click of a double click would press it.
on("click", ".verdicts button, .retype button", (_, event) => event.detail > 1 && event.preventDefault());

// Leaving earlier would drop the decisions that are still on their way.
on("click", "[data-next]", (button, event) => {
  event.preventDefault();
  sent.then(() => button.form.submit());
});

document.addEventListener("keydown", (event) => {
  const isElsewhere = event.target.closest("dialog, input, textarea, select");
  if (!items.length || isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
  // By the key's place, as a Chinese input method reports every letter as "Process".
  const key = event.code.replace(/^(Key|Digit|Numpad)/, "").toLowerCase();
  const step = { j: 1, k: -1 }[key];
  if (step) moveTo(current + step);
  else if (!event.repeat && !event.target.matches("[data-next]")) items[current].querySelector(`[data-key="${key}"]`)?.click();
});

items[0]?.focus({ preventScroll: true });
