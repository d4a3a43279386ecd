// The box for trying a problem.

import { refresh } from "./live.js";
import { call, find } from "./session.js";

let solving = null;

export const stop = () => solving?.abort();

async function* events(response) {
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let read; !(read = await reader.read()).done; ) {
    const whole = (pending + read.value).split("\n\n");
    pending = whole.pop();
    for (const one of whole) yield JSON.parse(one.slice("data: ".length));
  }
}

function element(tag, className, textContent = "") {
  return Object.assign(document.createElement(tag), { className, textContent });
}

function setSolving(controller) {
  solving = controller;
  if (!find("#try")) return; // signed out meanwhile
  find("#solve").disabled = Boolean(controller);
  find("#stop").disabled = !controller;
}

export async function solve(form) {
  if (solving) return;
  const { namespace } = document.body.dataset;
  const body = { ...Object.fromEntries(new FormData(form)), namespace, stream: true, control: false };
  form.elements.answer.value = ""; // or it would be taken for the next problem's
  const [thinking, text] = [element("span", "muted"), element("span", "")];
  const [output, state] = [element("p", "text output"), element("p", "note", "Recalling…")];
  output.append(thinking, text);
  find("#result").replaceChildren(output, state);
  find("#walk").replaceChildren(find("#walk h2"), element("p", "empty", "Drawn when a solve ends."));
  let solved;
  setSolving(new AbortController());
  try {
    for await (const one of events(await call("/v1/solve", body, solving.signal))) {
      if (one.error) throw new Error(one.error.message);
      if (one.event === "start") state.textContent = `Solving: ${one.way}…`;
      if (one.event === "solve") solved = one;
      if (one.event !== "delta") continue;
      thinking.append(one.thinking);
      text.append(one.text);
      output.scrollTop = output.scrollHeight;
    }
    if (!solved) throw new Error("The daemon broke off: try again.");
    state.textContent = solved.recorded ? "Done." : "Done, but not recorded.";
    if (solved.recorded) await refresh({ solve: solved.id });
  } catch (error) {
    state.textContent = error.name === "AbortError" ? "Stopped." : "Failed.";
    throw error;
  } finally {
    setSolving(null);
  }
}
