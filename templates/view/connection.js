// Keeps the page in touch with the program, and finds the next program that serves this address.

/**
 * What the program is doing, as `state.rs` describes it.
 * @typedef {object} State
 * @property {number} session Differs from one command to the next.
 * @property {number} revision
 * @property {string} title
 * @property {number} run The number of the latest run.
 * @property {"preparing" | "running" | "done" | "failed" | "stopped"} phase
 * @property {boolean} hasExited
 * @property {number} progress
 * @property {string} log
 * @property {string} error
 * @property {boolean} isPaused
 * @property {number} pace
 * @property {string[]} editedSinceRun The files that have changed since the latest run read them.
 * @property {string[]} editedBeforeRun The files that had changed between the first run and the latest.
 * @property {{run: number, version: string, hasAgents: boolean, isComplete: boolean} | null} results
 */

const RETRY_MILLISECONDS = 500;

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((go) => setTimeout(go, milliseconds));

/** @param {(state: State) => void} onState @param {AbortSignal} signal */
async function pollState(onState, signal) {
  for (let revision = 0; !signal.aborted; ) {
    /** @type {State | undefined} */
    const state = await fetch(`state?after=${revision}`, { signal }).then((reply) => reply.json()).catch(() => {});
    if (state && !signal.aborted) onState(state);
    revision = state?.revision ?? 0;
    if (!state || state.phase === "running") await sleep(state ? 50 : RETRY_MILLISECONDS);
  }
}

/**
 * Never returns.
 * @param {object} listener
 * @param {(state: State) => void} listener.onState
 * @param {(changes: Partial<State>) => void} listener.onExit Gets the program's last message.
 * @param {() => void} listener.onLoss
 */
export async function stayConnected({ onState, onExit, onLoss }) {
  for (;;) {
    // This open connection tells the program that the page exists, even while its scripts are busy or suspended.
    const [presence, polling] = [new EventSource("presence"), new AbortController()];
    presence.onopen = () => void pollState(onState, polling.signal);
    presence.onmessage = ({ data }) => {
      polling.abort();
      onExit(JSON.parse(data));
    };
    await new Promise((lose) => (presence.onerror = window.onpagehide = lose));
    presence.close();
    polling.abort();
    onLoss();
    await sleep(RETRY_MILLISECONDS);
  }
}
