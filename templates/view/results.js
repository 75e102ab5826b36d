// Fetches and shows a command's figures and agents. Each is requested once the previous one is drawn, so a slow page
// skips frames and never lags.

import { make } from "../report/web/dom.js";
import { drawFigures } from "../report/web/figures.js";
import { sleep } from "./connection.js";
import { byId } from "./stage.js";

/**
 * @typedef {import("./connection.js").State} State
 * @typedef {{run: number, isComplete: boolean, satisfiable: boolean | null,
 *   figures: import("../report/web/figures.js").Figure[]}} Figures
 * @typedef {{run: number, bytes: ArrayBuffer}} Frame
 */

/** @type {Promise<boolean> | undefined} */
let plotlyLoading;

/** plotly.js is megabytes long, so the page loads it only once the program knows that the page is there. */
function loadPlotly() {
  plotlyLoading ??= new Promise((resolve) => {
    const onerror = () => {
      plotlyLoading = undefined;
      resolve(false);
    };
    document.head.append(make("script", { src: "plotly.js", onload: () => resolve(true), onerror }));
  });
  return plotlyLoading;
}

/** The results of one command. Those of the next command get another `Results`. */
export class Results {
  /** @param {import("./stage.js").Stage} stage @param {() => void} onChange */
  constructor(stage, onChange) {
    this.stage = stage;
    this.onChange = onChange;
    /** Undefined while there is no connection. @type {State | undefined} */
    this.state = undefined;
    /** What is shown. @type {{figures?: Figures, frame?: Frame}} */
    this.shown = {};
    /** The last complete results. The program keeps them too, but loses them if a run crashes. @type {{figures?: Figures, frame?: Frame}} */
    this.good = {};
    this.frameRequest = new AbortController();
    this.knownFrame = 0;
    this.knownFigures = "";
    this.isFollowingAgents = this.isFollowingFigures = false;
  }

  /** @param {State} state */
  follow(state) {
    this.state = state;
    void loadPlotly();
    if (state.results?.hasAgents === false) this.showFrame(undefined);
    this.noteGoodFrame();
    if (!this.isFollowingAgents) void this.followAgents();
    if (!this.isFollowingFigures) void this.followFigures();
  }

  disconnect() {
    this.state = undefined;
  }

  /** Takes everything off the page. Replies that are still on their way are dropped. */
  clear() {
    this.disconnect();
    this.frameRequest.abort();
    this.showFrame(undefined);
    void this.showFigures(undefined);
  }

  /** Asks for the frame again, as the user has chosen other variables. */
  refetchFrame() {
    this.knownFrame = 0;
    this.frameRequest.abort();
  }

  noteGoodFrame() {
    const [results, { frame }] = [this.state?.results, this.shown];
    if (results?.isComplete && frame?.run === results.run) this.good.frame = frame;
  }

  showLastGood() {
    const { good, shown } = this;
    if (good.figures && good.figures !== shown.figures) void this.showFigures(good.figures);
    if (good.frame && good.frame !== shown.frame) void this.showFrame(good.frame.bytes);
  }

  /** Resolves once the frame is drawn. @param {ArrayBuffer | undefined} bytes */
  showFrame(bytes) {
    byId("stage").hidden = !bytes;
    const drawn = bytes ? this.stage.show(bytes) : this.stage.clear();
    const { header } = this.stage;
    this.knownFrame = header?.number ?? 0;
    this.shown.frame = bytes === this.good.frame?.bytes ? this.good.frame : bytes && header && { run: header.run, bytes };
    this.noteGoodFrame();
    this.onChange();
    return drawn;
  }

  /** @param {Figures | undefined} reply */
  showFigures(reply) {
    this.shown.figures = reply;
    if (reply?.isComplete) this.good.figures = reply;
    byId("answer").hidden = typeof reply?.satisfiable !== "boolean";
    byId("answer").textContent = reply?.satisfiable ? "Satisfiable" : "Unsatisfiable";
    this.onChange();
    return drawFigures(byId("figures"), reply?.figures ?? []);
  }

  async followAgents() {
    for (this.isFollowingAgents = true; this.state?.results?.hasAgents; ) {
      const { signal } = (this.frameRequest = new AbortController());
      const query = new URLSearchParams({ ...this.stage.choices, after: `${this.knownFrame}`, session: `${this.state.session}` });
      const bytes = await fetch(`agents?${query}`, { signal }).then((reply) => (reply.ok ? reply.arrayBuffer() : undefined)).catch(() => {});
      if (signal.aborted) continue;
      if (!bytes || !this.state) break;
      if (bytes.byteLength > 0) await this.showFrame(bytes);
    }
    this.isFollowingAgents = false;
  }

  async followFigures() {
    this.isFollowingFigures = true;
    const isLoaded = await loadPlotly();
    while (this.state?.results && this.state.results.version !== this.knownFigures) {
      const [session, version, started] = [this.state.session, this.state.results.version, performance.now()];
      /** @type {Figures | undefined} */
      const reply = isLoaded ? await fetch(`figures?session=${session}`).then((text) => text.json()).catch(() => {}) : undefined;
      if (!reply || !this.state) break;
      this.knownFigures = version;
      // The previous run's figures, and the user's choices in them, stay until this run has figures.
      if (reply.figures.length > 0 || reply.isComplete) await this.showFigures(reply);
      if (this.state?.phase === "running") await sleep(100 + 4 * (performance.now() - started));
    }
    this.isFollowingFigures = false;
  }

  /**
   * A sentence about what is shown, unless that is all that the latest run has given so far.
   * @param {State} state @param {boolean} mayGrow Whether more of the latest run's results may still come.
   */
  caveat({ run, results }, mayGrow) {
    const { shown, good } = this;
    const earlier = /** @type {const} */ (["frame", "figures"]).filter((part) => shown[part] && shown[part].run < run);
    if (earlier.length > 0) {
      const isAll = earlier.length === 2 || !shown.frame || !shown.figures;
      const subject = isAll ? "results" : earlier[0] === "frame" ? "agents" : "figures";
      if (mayGrow && results?.isComplete && results.run === run) return `The ${subject} below are from an earlier run. The new ones are loading.`;
      const isGood = earlier.every((part) => shown[part] === good[part]);
      return `The ${subject} below are from ${isGood ? "the last good run" : "a run that did not finish"}.`;
    }
    if (shown.figures?.isComplete) return "";
    if (mayGrow) return results?.isComplete ? "The figures are loading." : "";
    return shown.figures ? "The results below are incomplete." : "";
  }
}
