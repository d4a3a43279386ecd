// Keeping a page current without moving what its reader is about to press.

import { call, find, showSignIn } from "./session.js";

const PAUSE_MS = 3000;
const PAUSE_FACTOR = 10; // of the time that a page took, so that a large memory is asked seldom
const fetched = new WeakMap();

export async function fetchPage(solve = find("#result")?.dataset.solve) {
  const url = new URL(location);
  if (solve) url.searchParams.set("solve", solve);
  return new DOMParser().parseFromString(await (await call(url)).text(), "text/html");
}

function swap(part, fresh) {
  const [html, focused] = [fresh.outerHTML, document.activeElement.id];
  if (!part || html === (fetched.get(part) ?? part.outerHTML)) return;
  part.replaceWith(fresh);
  fetched.set(fresh, html);
  document.getElementById(focused)?.focus({ preventScroll: true });
}

const isInUse = (part) =>
  part.matches(":hover, :focus-within") || part.querySelector("details[open]") !== null;

// A part is `data-live="always"`, or "idle" if it holds rows to press, or "solve" if it shows one.
// `changed` is the id of what was just corrected: its rows are renewed where they stand.
export async function refresh({ solve, changed } = {}) {
  const page = await fetchPage(solve);
  for (const row of changed ? document.querySelectorAll(`[data-row="${changed}"]`) : []) {
    const fresh = page.getElementById(row.id);
    if (fresh) swap(row, fresh.cloneNode(true));
  }
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const part = document.getElementById(fresh.id);
    const due = { always: true, idle: part && !isInUse(part), solve }[fresh.dataset.live];
    if (due) swap(part, fresh);
  }
}

export async function keepCurrent() {
  for (let pause = PAUSE_MS; find("#figures"); ) {
    await new Promise((resume) => setTimeout(resume, pause));
    const asked = performance.now();
    if (!document.hidden) await refresh().catch((error) => error.status === 401 && showSignIn());
    pause = Math.max(PAUSE_MS, PAUSE_FACTOR * (performance.now() - asked));
  }
}
