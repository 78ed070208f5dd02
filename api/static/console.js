// What the pages add to plain links and forms. Text from the server is only ever moved as parsed nodes.

import "./drafts.js";
import "./evidence.js";
import "./print.js";
import "./review.js";
import { follow, on, openDrawer, replaceMain, showInto, submit } from "./fragments.js";
import "./picture.js";

/** Longer addresses are refused by some proxies. */
const LONGEST_ADDRESS = 6000;

on("click", "a[data-drawer]", (link, event) => {
  if (event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  openDrawer(link.href);
});

// The dialog's own box is also its target, so the backdrop is told from it by position.
on("click", "#drawer", (drawer, event) => {
  if (event.target === drawer && event.clientX < drawer.getBoundingClientRect().left) drawer.close();
});

on("keydown", "[data-submits]", (field, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.requestSubmit();
});

on("submit", "form", (form, event) => {
  const question = event.submitter?.dataset.confirm ?? form.dataset.confirm;
  if (question && !confirm(question)) return event.preventDefault();
  for (const field of form.querySelectorAll("[data-here]")) field.value = location.pathname + location.search;
  // A sheet is of the text as it was, so a form that acts on the sheet says if the text box has changed since.
  for (const field of form.querySelectorAll("[data-if-changed]")) {
    const { value, defaultValue } = document.getElementById(field.dataset.ifChanged);
    field.value = value.trim() === defaultValue.replaceAll("\r\n", "\n").trim() ? "" : value || " ";
  }
  if ("long" in form.dataset) postIfLong(form);
  if (form.dataset.into) {
    event.preventDefault();
    showInto(document.getElementById(form.dataset.into), () => submit(form, event.submitter));
  } else if ("inPlace" in form.dataset) {
    event.preventDefault();
    replaceMain(form, () => submit(form, event.submitter));
  }
});

// A preview is of the form as it was, so any change withdraws it and its Load button.
on("input", "form[data-into]", (form) => showInto(document.getElementById(form.dataset.into), null));

// An element's data-for lists the choices that it belongs to. With any other it is hidden, and its fields are not sent.
function showChosen(select) {
  for (const part of select.form.querySelectorAll("[data-for]")) {
    part.hidden = !part.dataset.for.split(" ").includes(select.value);
    for (const field of part.querySelectorAll("input, select")) field.disabled = part.hidden;
  }
}
on("change", "[data-chooses]", showChosen);
// Going back restores a form's values after the scripts have run.
addEventListener("pageshow", () => document.querySelectorAll("[data-chooses]").forEach(showChosen));

function postIfLong(form) {
  form.elements.csrf?.remove();
  const long = new URLSearchParams(new FormData(form)).toString().length > LONGEST_ADDRESS;
  form.method = long ? "post" : "get";
  const value = document.querySelector("meta[name=csrf]").content;
  if (long) form.prepend(Object.assign(document.createElement("input"), { type: "hidden", name: "csrf", value }));
}

const running = document.querySelector("[data-running]");
if (running) follow(running, location.href).then(() => location.reload());

const menu = document.querySelector(".side nav");
const current = menu.querySelector("[aria-current]");
if (current) menu.scrollLeft = current.offsetLeft - menu.clientWidth / 2;
