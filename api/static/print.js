// A briefing prints on one page: a long one is set smaller, down to the least that can still be read.
// If that is not enough, it keeps what is read aloud and signed, and leaves out the records.

import { on } from "./fragments.js";

/** A4 less the margins of print.css, and a little for rounding, in CSS pixels. */
const PAGE_HEIGHT = ((297 - 2 * 11 - 4) / 25.4) * 96;
const SMALLEST = 0.695;

on("click", "[data-print]", () => print());

/** Sets the sheet at the largest size that fits a page, and tells whether any does. */
function shrinkToFit(sheet) {
  for (let fit = 1; fit >= SMALLEST; fit -= 0.02) {
    sheet.style.setProperty("--fit", fit);
    if (document.querySelector("main").offsetHeight <= PAGE_HEIGHT) return true;
  }
  return false;
}

addEventListener("beforeprint", () => {
  const sheet = document.querySelector("[data-one-page]");
  if (!sheet) return;
  const { media } = document.getElementById("print-style").sheet;
  media.mediaText = "all";
  sheet.classList.remove("without-records");
  if (!shrinkToFit(sheet)) {
    sheet.classList.add("without-records");
    shrinkToFit(sheet);
  }
  media.mediaText = "print";
});
