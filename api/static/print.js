// A briefing prints on one page: a long one is set smaller, down to the least that can still be read.

import { on } from "./fragments.js";

/** A4 less the margins of print.css, and a little for rounding, in CSS pixels. */
const PAGE_HEIGHT = ((297 - 2 * 11 - 4) / 25.4) * 96;
const SMALLEST = 0.695;

on("click", "[data-print]", () => print());

addEventListener("beforeprint", () => {
  const sheet = document.querySelector("[data-one-page]");
  if (!sheet) return;
  const { media } = document.getElementById("print-style").sheet;
  media.mediaText = "all";
  for (let fit = 1; fit >= SMALLEST; fit -= 0.02) {
    sheet.style.setProperty("--fit", fit);
    if (document.querySelector("main").offsetHeight <= PAGE_HEIGHT) break;
  }
  media.mediaText = "print";
});
