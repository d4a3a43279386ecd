// The daemon renders every page. This script fetches it with the session, and acts on its controls.

import { fetchPage, keepCurrent, refresh } from "./live.js";
import { call, find, notify, showSignIn, signIn, signOut } from "./session.js";
import { solve, stop } from "./trying.js";

function reporting(handler) {
  return (event) =>
    handler(event).catch((error) => {
      if (error.status === 401) showSignIn();
      else if (error.name !== "AbortError") notify(error.message);
    });
}

async function fillFrame() {
  if (location.pathname === "/dashboard/sign-in") await signIn().catch((e) => notify(e.message));
  const page = await fetchPage();
  document.title = page.title;
  document.body.replaceWith(page.body);
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
  keepCurrent();
}

const inNamespace = (path) => `${path}?namespace=${document.body.dataset.namespace}`;

async function correct(control, feedback) {
  const id = control.closest(".judge").dataset.solve;
  const done = await (await call(inNamespace(`/v1/solves/${id}/feedback`), feedback)).json();
  const said = feedback.clear ? "The verdict is cleared." : `It is ${done.verdict}.`;
  notify([said, ...done.changes].join(" "), false);
  await refresh({ changed: id }).catch(unlessGone);
}

async function forget(button) {
  const id = button.closest(".judge").dataset.solve;
  if (!confirm(button.dataset.forget)) return;
  const gone = await (await call(inNamespace(`/dashboard/forget/${id}`), {})).json();
  notify([`Erased traces: ${gone.traces}, solves: ${gone.solves}.`, ...(gone.changes ?? [])].join(" "), false);
  for (const row of document.querySelectorAll(`[data-row="${id}"]`)) {
    row.inert = true; // it stays, so that the rows below do not move
    row.querySelector("details")?.removeAttribute("open");
  }
  await refresh().catch(unlessGone);
}

function unlessGone(error) {
  if (error.status !== 404) throw error;
  find("main").replaceChildren("This is no longer in memory.");
}

async function download() {
  const href = URL.createObjectURL(await (await call("/openapi.json")).blob());
  Object.assign(document.createElement("a"), { href, download: "openapi.json" }).click();
}

const listeners = {
  async click(event) {
    const { target } = event;
    if (event.detail > 1 && target.matches("button")) return event.preventDefault(); // a double click
    if (target.matches("button, #notice")) notify("");
    if (target.matches(".judge [aria-pressed]")) await correct(target, { verdict: target.value });
    if (target.matches(".judge .clear")) await correct(target, { clear: true });
    if (target.matches("[data-forget]")) await forget(target);
    if (target.matches("#stop")) stop();
    if (target.matches("#sign-out")) await signOut();
    if (target.matches("#openapi")) await download();
  },
  async submit(event) {
    const form = event.target;
    if (form.matches("#finding")) return; // it is the page's own address
    event.preventDefault();
    notify("");
    await (form.matches("#try") ? solve(form) : correct(form, { answer: form.elements.answer.value }));
  },
  async keydown({ target, key, ctrlKey, metaKey }) {
    if (key === "Enter" && (ctrlKey || metaKey)) target.form?.requestSubmit();
  },
  async change({ target }) {
    if (target.matches("#namespace")) location.assign(`/?namespace=${target.value}`);
    if (target.matches("#finding select")) target.form.requestSubmit();
    if (target.matches("#try select")) find("#meaning").textContent = target.selectedOptions[0].title;
  },
};
for (const [name, handler] of Object.entries(listeners)) {
  document.addEventListener(name, reporting(handler));
}
if (find("#frame")) reporting(fillFrame)();
