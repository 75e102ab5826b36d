// Says what the program is doing, and passes the user's commands on to it.

import { addShortcuts, enable } from "../report/web/controls.js";
import { stayConnected } from "./connection.js";
import { Results } from "./results.js";
import { Stage, byId } from "./stage.js";

/** @typedef {import("./connection.js").State} State */

const PHASES = { preparing: "Compiling", running: "Running", done: "Finished", failed: "Failed", stopped: "Stopped" };

/** @param {string} command */
const post = (command) => void fetch(command, { method: "POST" }).catch(() => {});

/** The last state that the page has heard of. @type {State | undefined} */
let state;
let isConnected = false;

const stage = new Stage(() => results.refetchFrame());
let results = new Results(stage, showState);

/** Replaces a text only if it has changed, as that clears the user's selection. @param {string} id @param {string} text */
function setText(id, text) {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

/** @param {State} now */
function sentenceOnEdits({ editedSinceRun: since, editedBeforeRun: before }) {
  const list = (/** @type {string[]} */ names) => new Intl.ListFormat("en").format(names);
  const sentences = before.length > 0 ? [`The latest run uses the edited ${list(before)}, and writes no files.`] : [];
  if (since.length > 0 && isConnected) sentences.push(`“Run again” will use the edited ${list(since)}.`);
  return sentences.join(" ");
}

function showState() {
  if (!state) return;
  const { phase, isPaused, error, log } = state;
  const [isOver, hasAgents] = [phase !== "preparing" && phase !== "running", state.results?.hasAgents === true];
  const isFault = phase === "failed" || !(isConnected || isOver);
  const status = isOver ? PHASES[phase] : !isConnected ? "Disconnected" : phase === "running" && isPaused ? "Paused" : PHASES[phase];
  setText("title", state.title);
  setText("status", status);
  document.title = `${state.title}: ${status}`;
  byId("status").className = isFault ? "fault" : "";
  byId("progress").hidden = isOver || !isConnected;
  byId("progress").setAttribute("value", String(state.progress));

  setText("play", isPaused ? "Play" : "Pause");
  byId("play").hidden = !hasAgents && !isPaused;
  byId("step").hidden = byId("pacing").hidden = !hasAgents;
  byId("again").hidden = false;
  enable(byId("play"), isConnected && !isOver);
  enable(byId("step"), isConnected && phase === "running");
  enable(byId("pace"), isConnected);
  enable(byId("again"), isConnected && isOver);
  stage.enableMenus(isConnected && hasAgents);

  const loss = state.hasExited ? "The program has exited." : "The program does not answer. This page will keep trying to reach it.";
  const caveat = results.caveat(state, isConnected && (!isOver || state.results?.isComplete === true));
  setText("notice", [isConnected ? "" : loss, caveat, sentenceOnEdits(state)].filter(Boolean).join(" "));
  for (const [id, text] of Object.entries({ error, log })) {
    setText(id, text);
    byId(id).hidden = !text;
  }
}

/** @param {State} now */
function takeState(now) {
  const earlier = state;
  [state, isConnected] = [now, !now.hasExited];
  if (now.session !== earlier?.session) {
    results.clear();
    results = new Results(stage, showState);
  }
  if (now.pace !== earlier?.pace) byId("pace").value = String(now.pace);
  if (isConnected) results.follow(now);
  // After a crash the program cannot send the last good results again.
  if (now.phase === "failed" && (now.hasExited || !now.results)) results.showLastGood();
  showState();
}

function loseConnection() {
  isConnected = false;
  results.disconnect();
  showState();
}

byId("play").onclick = () => post(state?.isPaused ? "play" : "pause");
byId("step").onclick = () => post("step");
byId("pace").onchange = () => post(`pace?steps=${byId("pace").value}`);
byId("again").onclick = () => post("again");
addShortcuts({ " ": [byId("play")], ".": [byId("step")] });

await stayConnected({
  onState: takeState,
  onLoss: loseConnection,
  onExit: (changes) => {
    // A crash sends only part of a state, which is of use only if the page has the rest from the same connection.
    if (changes.session !== undefined || isConnected) takeState(/** @type {State} */ ({ ...state, ...changes }));
    loseConnection();
  },
});
