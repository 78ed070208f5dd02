// What was typed into a page comes back with it: after Back, a reload, a change of language and a new sign-in.
// It is kept in the tab's own storage, by account, and goes when the tab closes or its user signs out.

import { on } from "./fragments.js";

const meta = (name) => document.querySelector(`meta[name=${name}]`).content;
/** Differs after a change of language and after a sign-in. */
const visit = `${document.documentElement.lang} ${meta("csrf").slice(0, 6)}`;
/** A form with `data-draft` names its page's draft, which then also outlives visits to other pages. */
const named = document.querySelector("[data-draft]")?.dataset.draft;
const key = `draft ${meta("account")} ${named ?? location.pathname + location.search}`;

/** Each field that holds typing or a choice, by a name that is the same in both languages and in every row order. */
function fields() {
  const typed = document.querySelectorAll("main :is(input, textarea, select)[name]:not([type=hidden], [type=file], [type=password])");
  return [...typed].map((field) => {
    const subject = ["job", "id", "task", "name"].map((name) => field.form?.querySelector(`[type=hidden][name=${name}]`)?.value);
    return [[field.form?.getAttribute("id"), field.form?.getAttribute("action"), ...subject, field.name, isChoice(field) && field.value].join(" "), field];
  });
}

const isChoice = (field) => field.type === "checkbox" || field.type === "radio";
const current = (field) => (isChoice(field) ? field.checked : field.value);

function isUntouched(field) {
  if (isChoice(field)) return field.checked === field.defaultChecked;
  if (!field.options) return field.value === field.defaultValue;
  return field.selectedIndex === Math.max(0, [...field.options].findIndex((option) => option.defaultSelected));
}

let isSigningOut = false;
on("submit", "[action='/sign-out']", () => {
  isSigningOut = true;
  sessionStorage.clear();
});

addEventListener("pagehide", () => {
  if (isSigningOut) return;
  // A form that was acted on is spent, and must not come back filled in.
  const unspent = fields().filter(([, field]) => !field.form?.hasAttribute("aria-busy"));
  // A long text is posted, so the address alone would not bring it back.
  const kept = unspent.filter(([, field]) => !isUntouched(field) || (field.type === "textarea" && field.value));
  if (kept.length === 0) return sessionStorage.removeItem(key);
  sessionStorage.setItem(key, JSON.stringify({ visit, values: kept.map(([name, field]) => [name, current(field)]) }));
});

function restore() {
  const draft = JSON.parse(sessionStorage.getItem(key));
  const [{ type }] = performance.getEntriesByType("navigation");
  // The server's own text comes first when it answers a query, or fills the editor from a link.
  const isFromServer = document.getElementById("outcome") || /[?&](text|saved)=/.test(location.search);
  const isReturn = named ? !isFromServer || type === "back_forward" : type !== "navigate" || draft?.visit !== visit;
  if (!draft || !isReturn) return;
  const values = new Map(draft.values);
  for (const [name, field] of fields().filter(([name]) => values.has(name))) {
    field[isChoice(field) ? "checked" : "value"] = values.get(name);
    if (!isUntouched(field)) field.closest("details")?.setAttribute("open", "");
  }
}

addEventListener("pageshow", ({ persisted }) => {
  for (const form of document.querySelectorAll("form[aria-busy]")) form.removeAttribute("aria-busy");
  if (!persisted) restore();
});
