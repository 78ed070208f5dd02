// An accident's report beside its causes: each leads to the other, and selected words become evidence.

import { on } from "./fragments.js";

const marksOf = (cause) => document.querySelectorAll(`[data-report] mark[data-tags~="${cause}"]`);
const leafOf = (cause) => document.querySelector(`[data-cause="${cause}"]`);

function light(causes) {
  for (const lit of document.querySelectorAll(".accident .lit")) lit.classList.remove("lit");
  for (const cause of causes) [leafOf(cause), ...marksOf(cause)].forEach((element) => element.classList.add("lit"));
}

on("click", "[data-reveal]", (button) => {
  const { cause } = button.closest("[data-cause]").dataset;
  light([cause]);
  const [mark] = marksOf(cause);
  const report = document.querySelector(".report");
  if (!mark) return;
  report.scrollTo(0, mark.offsetTop - report.clientHeight / 3);
  mark.scrollIntoView({ block: "nearest" });
});

on("click", "[data-report] mark", (mark) => {
  if (!getSelection().isCollapsed) return;
  const causes = mark.dataset.tags.split(" ");
  light(causes);
  leafOf(causes[0]).scrollIntoView({ block: "nearest" });
});

/** The server counts code points, where a string's length counts UTF-16 units. */
const codePoints = (range) => [...range.toString()].length;

document.addEventListener("selectionchange", () => {
  const [report, choice] = ["[data-report]", "[data-evidence]"].map((selector) => document.querySelector(selector));
  const selection = getSelection();
  if (!choice || selection.isCollapsed) return;
  const selected = selection.getRangeAt(0);
  if (!report.contains(selected.commonAncestorContainer)) return;
  const before = new Range();
  before.setStart(report, 0);
  before.setEnd(selected.startContainer, selected.startOffset);
  const start = codePoints(before);
  const option = new Option(`“${selected}”`, `${start}-${start + codePoints(selected)}`, true, true);
  option.className = "selected-words";
  choice.querySelector(".selected-words")?.remove();
  choice.prepend(option);
  choice.value = option.value;
});
