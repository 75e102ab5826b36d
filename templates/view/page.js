// Follows a run. Each picture is asked for once the last is drawn, so a slow page only sees fewer.

import { drawFigures } from "../report/web/figures.js";
import { Stage, part } from "./stage.js";

/**
 * @typedef {{revision: number, title: string, phase: "preparing" | "running" | "done" | "failed", progress: number,
 *   log: string, isPaused: boolean, pace: number, hasAgents: boolean, satisfiable: boolean | null,
 *   figures: string | null}} State
 */

const PHASES = { preparing: "Compiling", running: "Running", done: "Finished", failed: "Failed" };

/** @param {number} milliseconds */
const rest = (milliseconds) => new Promise((go) => setTimeout(go, milliseconds));
/** @param {string} order */
const post = (order) => void fetch(order, { method: "POST" }).catch(() => {});

/** @type {State | undefined} */
let state;
let [asking, knownFrame, knownFigures, isPlotting, isFollowing] = [new AbortController(), 0, "", false, false];

const stage = new Stage(() => {
  knownFrame = 0;
  asking.abort();
});

/** @param {State} now */
function showState(now) {
  const isOver = now.phase === "done" || now.phase === "failed";
  document.title = part("title").textContent = now.title;
  part("status").textContent = now.phase === "running" && now.isPaused ? "Paused" : PHASES[now.phase];
  part("status").className = now.phase === "failed" ? "fault" : "";
  part("progress").hidden = isOver;
  part("progress").setAttribute("value", String(now.progress));
  part("play").textContent = now.isPaused ? "Play" : "Pause";
  part("play").hidden = !now.hasAgents && !now.isPaused;
  part("step").hidden = part("pacing").hidden = !now.hasAgents;
  part("step").disabled = now.phase !== "running";
  if (now.pace !== state?.pace) part("pace").value = String(now.pace);
  part("again").hidden = false;
  part("again").disabled = !isOver;
  // What the reader has marked would be lost.
  if (part("log").textContent !== now.log) part("log").textContent = now.log;
  part("log").hidden = !now.log;
  part("log").classList.toggle("failed", now.phase === "failed");
  part("answer").hidden = now.satisfiable === null;
  part("answer").textContent = now.satisfiable ? "Satisfiable" : "Unsatisfiable";
  if (now.figures !== null) part("stage").hidden = !now.hasAgents;
}

async function followAgents() {
  for (isFollowing = true; state?.hasAgents; ) {
    asking = new AbortController();
    const { signal } = asking;
    const query = new URLSearchParams({ ...stage.choices, after: String(knownFrame) });
    const bytes = await fetch(`agents?${query}`, { signal }).then((reply) => reply.arrayBuffer(), () => {}).catch(() => {});
    if (signal.aborted) continue;
    if (!bytes) break;
    if (bytes.byteLength === 0) continue;
    const drawn = stage.show(bytes);
    knownFrame = stage.header?.number ?? 0;
    await drawn;
  }
  isFollowing = false;
}

async function followFigures() {
  for (isPlotting = true; state?.figures && state.figures !== knownFigures; ) {
    const [version, started] = [state.figures, performance.now()];
    const figures = await fetch("figures").then((reply) => reply.json()).catch(() => {});
    if (!figures) break;
    knownFigures = version;
    // The last run's figures, and the reader's choices in them, stay until this one has its own.
    if (figures.length > 0 || state.phase === "done") await drawFigures(part("figures"), figures);
    if (state.phase === "running") await rest(100 + 4 * (performance.now() - started));
  }
  isPlotting = false;
}

part("play").onclick = () => post(state?.isPaused ? "play" : "pause");
part("step").onclick = () => post("step");
part("pace").onchange = () => post(`pace?steps=${part("pace").value}`);
part("again").onclick = () => post("again");
document.onkeydown = (event) => {
  const button = event.key === " " ? part("play") : event.key === "." ? part("step") : undefined;
  if (!button || button.hidden || event.target !== document.body) return;
  event.preventDefault();
  button.click();
};

// Held open, this shows that the page is still there, however busy or deeply asleep it is.
let presence = new EventSource("presence");
addEventListener("pagehide", () => presence.close());
addEventListener("pageshow", (event) => {
  if (event.persisted) presence = new EventSource("presence");
});

for (;;) {
  /** @type {State | undefined} */
  const now = await fetch(`state?after=${state?.revision}`).then((reply) => reply.json()).catch(() => {});
  if (!now) {
    part("status").textContent = "Not connected";
    await rest(1000);
    continue;
  }
  showState(now);
  state = now;
  if (!isFollowing) void followAgents();
  if (!isPlotting) void followFigures();
  if (now.phase === "running") await rest(50);
}
