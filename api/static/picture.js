// Panning, zooming and saving a graph picture, all by changing its viewBox.

import { on } from "./fragments.js";

const PICTURE = "[data-picture] > svg";
/** A press that moves less than this is a click on a node. */
const DRAG_PIXELS = 4;
/** A picture opens whole only if that leaves its type this large. */
const LEGIBLE = 0.58;
const pictureOf = (button) => button.closest("[data-picture]").querySelector("svg");
const size = (svg) => ["width", "height"].map((name) => Number(svg.getAttribute(name)));

/** Shows the picture at `scale` screen pixels to each of its own, with (x, y) in the middle. */
function look(svg, x, y, scale) {
  const [width, height] = [svg.clientWidth / scale, svg.clientHeight / scale];
  svg.style.height = `${svg.clientHeight}px`;
  svg.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
}

function view(svg) {
  const { x, y, width, height } = svg.viewBox.baseVal;
  return { x: x + width / 2, y: y + height / 2, scale: svg.getScreenCTM().a };
}

/** Zooms about a point of the picture, which stays where it is on the screen. */
function zoom(svg, factor, about = view(svg)) {
  const { x, y, scale } = view(svg);
  const by = Math.min(Math.max(scale * factor, 0.05), 4) / scale;
  look(svg, about.x + (x - about.x) / by, about.y + (y - about.y) / by, scale * by);
}

function pan(svg, right, down) {
  const { x, y, scale } = view(svg);
  look(svg, x + right / scale, y + down / scale, scale);
}

function fit(svg) {
  const [width, height] = size(svg);
  look(svg, width / 2, height / 2, Math.min(svg.clientWidth / width, svg.clientHeight / height, 1));
}

function centreOn(svg, node, scale) {
  const { e, f } = node.transform.baseVal[0].matrix;
  const { width, height } = node.getBBox();
  // No further than the picture's edges, so that the frame stays full.
  const within = (at, whole, frame) => (whole < frame ? whole / 2 : Math.min(Math.max(at, frame / 2), whole - frame / 2));
  const [wide, high] = size(svg);
  look(svg, within(e + width / 2, wide, svg.clientWidth / scale), within(f + height / 2, high, svg.clientHeight / scale), scale);
}

on("click", "[data-zoom]", (button) => zoom(pictureOf(button), Number(button.dataset.zoom)));
on("click", "[data-fit]", (button) => fit(pictureOf(button)));

on("click", "[data-save]", (button) => {
  const copy = pictureOf(button).cloneNode(true);
  copy.setAttribute("viewBox", `0 0 ${size(copy).join(" ")}`);
  copy.style.cssText = "background: #fff";
  for (const node of copy.querySelectorAll("[href]")) node.removeAttribute("href");
  const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(copy)], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: "tailboard-graph.svg" }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
});

on("keydown", PICTURE, (svg, event) => {
  const step = { ArrowLeft: [-60, 0], ArrowRight: [60, 0], ArrowUp: [0, -60], ArrowDown: [0, 60] }[event.key];
  const factor = { "+": 1.25, "=": 1.25, "-": 0.8 }[event.key];
  if ((!step && !factor) || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  if (step) pan(svg, ...step);
  else zoom(svg, factor);
});

on("focusin", `${PICTURE} .node:focus-visible`, (node) => centreOn(node.ownerSVGElement, node, view(node.ownerSVGElement).scale));

on("pointerover", PICTURE, (svg, event) => {
  const node = event.target.closest(".node")?.dataset.node;
  for (const edge of svg.querySelectorAll("[data-from]")) edge.classList.toggle("lit", [edge.dataset.from, edge.dataset.to].includes(node));
});

on("dragstart", PICTURE, (_, event) => event.preventDefault());

on("pointerdown", PICTURE, (svg, pressed) => {
  let last = pressed;
  const held = new AbortController();
  const move = (event) => {
    if (last === pressed && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < DRAG_PIXELS) return;
    // Capturing also keeps the release from counting as a click on a node.
    svg.setPointerCapture(event.pointerId);
    pan(svg, last.clientX - event.clientX, last.clientY - event.clientY);
    last = event;
  };
  addEventListener("pointermove", move, { signal: held.signal });
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, () => held.abort(), { signal: held.signal });
});

// The wheel scrolls the page until the picture has been clicked, or with Ctrl held.
document.addEventListener("wheel", (event) => {
  const svg = event.target.closest?.(PICTURE);
  if (!svg || !(event.ctrlKey || svg.contains(document.activeElement))) return;
  event.preventDefault();
  zoom(svg, event.deltaY < 0 ? 1.12 : 1 / 1.12, new DOMPoint(event.clientX, event.clientY).matrixTransform(svg.getScreenCTM().inverse()));
}, { passive: false });

addEventListener("beforeprint", () => {
  for (const svg of document.querySelectorAll(PICTURE)) {
    svg.style.height = "";
    svg.setAttribute("viewBox", `0 0 ${size(svg).join(" ")}`);
  }
});

for (const svg of document.querySelectorAll(PICTURE)) {
  if (!svg.clientWidth) continue;
  fit(svg);
  const start = [...svg.querySelectorAll(".node[data-expanded]")].pop() ?? svg.querySelector(".node");
  if (start && view(svg).scale < LEGIBLE) centreOn(svg, start, svg.clientWidth < 500 ? LEGIBLE : 0.8);
}
