// Fetching a page and showing part of it in this one. Every address used here is also a whole page.

/** A task is asked after soon at first, since most are quick, and then ever less often up to this. */
const LONGEST_POLL_MS = 500;
const main = document.querySelector("main");

/** Calls `handle` for events inside elements that match `selector`, whenever they were added. */
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

/** The page at an address, and the address that it came from in the end. */
export async function load(address, options = {}) {
  const headers = { Accept: "text/html,application/xhtml+xml", "X-CSRF-Token": document.querySelector("meta[name=csrf]").content };
  const response = await fetch(address, { ...options, headers }).catch(() => {
    throw new Error(main.dataset.offline);
  });
  if (new URL(response.url).pathname === "/sign-in") {
    // Nothing was done, so what was typed is still a draft.
    for (const form of main.querySelectorAll("form[aria-busy]")) form.removeAttribute("aria-busy");
    location.assign(`/sign-in?${new URLSearchParams({ next: location.pathname + location.search })}`);
    return new Promise(() => {});
  }
  const text = await response.text();
  const isJson = response.headers.get("Content-Type")?.includes("json");
  const page = new DOMParser().parseFromString(isJson ? "" : text, "text/html");
  if (response.ok) return { page, address: response.url };
  throw new Error(isJson ? JSON.parse(text).errors[0].message : page.querySelector("[role=alert]")?.textContent ?? response.statusText);
}

export function submit(form, button) {
  const fields = new FormData(form);
  if (button?.name) fields.append(button.name, button.value);
  const body = form.enctype === "multipart/form-data" ? fields : new URLSearchParams(fields);
  // The server acts once on a form. This page stays, so once the answer is here its next press is a new request.
  return load(form.getAttribute("action"), { method: "POST", body }).then((answer) => {
    const { once } = form.elements;
    if (once) once.value = `${once.value.split(".")[0]}.${performance.now()}`;
    return answer;
  });
}

function notice(error) {
  const paragraph = Object.assign(document.createElement("p"), { className: "notice problem", textContent: error.message });
  paragraph.setAttribute("role", "alert");
  return paragraph;
}

/** Keeps a task's progress current, and resolves when it has ended or failed. */
export async function follow(running, address) {
  for (let wait = 50; running.isConnected; wait = Math.min(2 * wait, LONGEST_POLL_MS)) {
    await new Promise((resolve) => setTimeout(resolve, wait));
    const progress = (await load(address).catch(() => null))?.page.querySelector("[data-progress]");
    if (!progress) return;
    running.querySelector("[data-progress]").replaceWith(progress);
  }
}

/** The request that each container shows, so that a slow answer never replaces a later one. */
const latest = new WeakMap();

/** Empties `container`, and fills it with the main part of the page that `request` gives. */
export async function showInto(container, request) {
  const show = (...nodes) => latest.get(container) === request && container.replaceChildren(...nodes);
  latest.set(container, request);
  container.classList.add("fragment");
  show();
  if (!request) return;
  try {
    let { page, address } = await request();
    const running = page.querySelector("[data-running]");
    if (running) {
      show(running);
      await follow(running, address);
      ({ page } = await load(address));
    }
    const fragment = page.querySelector("[data-fragment]") ?? page.querySelector("[role=alert]");
    const stale = fragment.dataset.refreshes;
    if (stale) document.getElementById(stale).replaceWith((await load(location.href)).page.getElementById(stale));
    show(fragment);
  } catch (error) {
    show(notice(error));
  }
}

export async function openDrawer(address) {
  const drawer = document.getElementById("drawer");
  if (!drawer.open) drawer.showModal();
  await showInto(drawer.lastElementChild, () => load(address));
  drawer.querySelector("mark")?.scrollIntoView({ block: "center" });
}

/** Swaps in the page that `request` gives, keeping the reader's place. A failure is shown at `form`.
 * A form marked `data-in-place="moves"` may lead to another address, which is then opened. */
export async function replaceMain(form, request) {
  if (form.getAttribute("aria-busy") === "true") return;
  form.setAttribute("aria-busy", "true");
  if (form.nextElementSibling?.matches("[role=alert]")) form.nextElementSibling.remove();
  try {
    const { page, address } = await request();
    if (page.querySelector("[data-running]")) return location.reload();
    if (form.dataset.inPlace === "moves" && address !== location.href) return location.assign(address);
    const scrolled = main.querySelector(".report")?.scrollTop;
    const place = [...main.querySelectorAll("[data-in-place]")].indexOf(form);
    main.replaceChildren(...page.querySelector("main").childNodes);
    main.querySelector(".report")?.scrollTo(0, scrolled);
    main.querySelectorAll("[data-in-place]")[place]?.parentElement.querySelector("button, summary")?.focus({ preventScroll: true });
  } catch (error) {
    form.removeAttribute("aria-busy");
    form.after(notice(error));
  }
}
