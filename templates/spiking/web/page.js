// The controls and the results.
import { addShortcuts, enable } from "../../report/web/controls.js";
import { Engine, Run, Search } from "./engine.js";
import { Raster } from "./raster.js";

/** The most rows of a table, and entries of a train, that are shown. The JSON has them all. */
const MOST_ROWS = 200;
const MOST_ENTRIES = 100;

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} kind
 */
function element(id, kind) {
  const found = document.getElementById(id);
  if (found instanceof kind) return found;
  throw new Error(`The page has no ${id}.`);
}

const part = (/** @type {string} */ id) => element(id, HTMLElement);
const button = (/** @type {string} */ id) => element(id, HTMLButtonElement);
const plural = (/** @type {number | bigint} */ n, /** @type {string} */ noun) => `${n} ${noun}${Number(n) === 1 ? "" : "s"}`;

/**
 * @param {string} id
 * @param {bigint} most
 */
function whole(id, most) {
  const text = element(id, HTMLInputElement).value.trim();
  if (/^\d+$/.test(text) && BigInt(text) <= most) return BigInt(text);
  throw new Error(`The ${id} must be a whole number from 0 to ${most}.`);
}

/**
 * @param {string} id
 * @param {string[]} heads
 * @param {unknown[][]} rows
 */
function fill(id, heads, rows) {
  const line = (/** @type {string} */ tag, /** @type {unknown[]} */ cells) => {
    const row = document.createElement("tr");
    row.append(...cells.map((cell) => Object.assign(document.createElement(tag), { textContent: `${cell}` })));
    return row;
  };
  const shown = rows.length > MOST_ROWS ? [...rows.slice(0, MOST_ROWS), [`${rows.length - MOST_ROWS} more`]] : rows;
  part(id).replaceChildren(...(rows.length ? [line("th", heads), ...shown.map((row) => line("td", row))] : [line("td", ["none"])]));
}

/**
 * Shows one section, or none.
 * @param {string} section
 * @param {string} status
 * @param {object} [summary]
 */
function show(section, status, summary) {
  for (const id of ["simulation", "search"]) part(id).hidden = id !== section;
  Object.assign(part("status"), { textContent: status, className: section ? "" : "fault" });
  const exact = (/** @type {string} */ _, /** @type {unknown} */ value) =>
    typeof value !== "bigint" ? value : value <= Number.MAX_SAFE_INTEGER ? Number(value) : `${value}`;
  part("json").hidden = !summary;
  part("summary").textContent = summary ? JSON.stringify(summary, exact) : "";
}

class Page {
  /** @param {Engine} engine */
  constructor(engine) {
    this.engine = engine;
    /** @type {Run | undefined} */
    this.run = undefined;
    const { names, outputs } = engine.system;
    this.raster = new Raster(element("raster", HTMLCanvasElement), names, outputs.map(([neuron]) => neuron));
    this.isStopped = false;
  }

  /** @param {number[]} counts */
  held(counts) {
    const { names } = this.engine.system;
    return counts.flatMap((count, neuron) => (count ? [{ neuron, name: names[neuron], count }] : []));
  }

  /** @param {(steps: number) => number} end The step to reach, from the steps taken. */
  async simulate(end) {
    const { outputs } = this.engine.system;
    const seed = whole("seed", 2n ** 64n - 1n);
    const ports = outputs.map(([neuron]) => neuron);
    if (this.run?.seed !== seed) {
      this.run = new Run(this.engine, seed);
      this.raster.clear();
    }
    const { run, raster } = this;
    const last = end(run.steps);
    do {
      const rows = await run.advance(Math.max(0, last - run.steps));
      const spikes = this.held(this.engine.counts(run.neurons)).filter(({ neuron }) => !ports.includes(neuron));
      show("simulation", `${run.halted ? "Halted" : this.isStopped ? "Stopped" : "Not halted"} after ${plural(run.steps, "step")}.`, {
        halted: run.halted,
        steps: run.steps,
        outputs: Object.fromEntries(outputs.map(([, name], output) => [name, run.trains[output]])),
        spikes: Object.fromEntries(spikes.map(({ name, count }) => [name, count])),
      });
      raster.add(rows);
      fill("spikes", ["Neuron", "Spikes"], spikes.map(({ name, count }) => [name, count]));
      fill("outputs", ["Output", "Spikes", "First gap", "Train"], run.trains.map((train, output) => {
        const [first, second] = train.flatMap((count, step) => (count ? [step] : []));
        const entries = train.slice(0, MOST_ENTRIES).join() + (train.length > MOST_ENTRIES ? ` and ${train.length - MOST_ENTRIES} more` : "");
        return [outputs[output][1], train.reduce((sum, count) => sum + count, 0), second ? second - first : "", entries];
      }));
    } while (!run.halted && run.steps < last && !this.isStopped);
  }

  /** @param {number} limit */
  async explore(limit) {
    const search = new Search(this.engine);
    let fits = true;
    while (fits && search.open.length && search.steps < limit) {
      part("status").textContent = `Exploring step ${search.steps + 1}, from ${plural(search.open.length, "configuration")}.`;
      fits = await search.advance(() => this.isStopped);
    }
    const finals = [...search.finals.values()].sort((a, b) => Number(b.ways - a.ways));
    const rows = finals.map(({ step, ways, counts }) => ({ step, computations: ways, held: this.held(counts) }));
    const computations = finals.reduce((sum, final) => sum + final.ways, 0n);
    const [complete, steps] = [search.open.length === 0, Math.max(search.steps, 0)];
    const cause = fits ? "it reached the step limit" : this.isStopped ? "it was stopped" : "the next step is too large for a page";
    const ending = complete ? "The search is complete." : `The search is not complete: ${cause}.`;
    const found = `${plural(computations, "computation")} halted within ${plural(steps, "step")}, reaching ${plural(rows.length, "final configuration")}.`;
    show("search", `${found} ${ending}`, {
      complete,
      steps,
      computations,
      configurations: rows.length,
      finals: rows.map(({ held, ...row }) => ({ ...row, spikes: Object.fromEntries(held.map(({ name, count }) => [name, count])) })),
    });
    const inWords = rows.map((row) => [row.computations, row.step, row.held.map(({ name, count }) => `${name}: ${count}`).join(", ") || "none"]);
    fill("finals", ["Computations", "Earliest step", "Spikes by neuron"], inWords);
  }
}

/** Enables or disables all controls but Stop. @param {boolean} isEnabled */
function enableControls(isEnabled) {
  for (const id of ["run", "step", "reset", "explore"]) enable(button(id), isEnabled);
  for (const id of ["seed", "limit"]) enable(element(id, HTMLInputElement), isEnabled);
}

/**
 * Locks the controls during some work, and shows its failure. They stay locked if the first work fails.
 * @param {() => Promise<void>} work
 * @param {boolean} isFirst
 */
async function busy(work, isFirst) {
  enableControls(false);
  enable(button("stop"), !isFirst);
  document.body.ariaBusy = "true";
  try {
    await work();
    enableControls(true);
  } catch (fault) {
    show("", fault instanceof Error ? fault.message : `${fault}`);
    enableControls(!isFirst);
  }
  enable(button("stop"), false);
  document.body.ariaBusy = "false";
}

busy(async () => {
  /** @type {import("./engine.js").System} */
  const system = JSON.parse(part("system").textContent);
  document.title = part("title").textContent = system.title;
  part("about").textContent = system.about;
  const page = new Page(await Engine.open(system, part("shader").textContent));
  const limit = () => Number(whole("limit", 100000n));
  const actions = {
    run: () => page.simulate(limit),
    step: () => page.simulate((steps) => steps + 1),
    reset: () => {
      page.run = undefined;
      return page.simulate(() => 0);
    },
    explore: () => page.explore(limit()),
  };
  for (const [id, action] of Object.entries(actions)) {
    part(id).onclick = () => {
      page.isStopped = false;
      return busy(action, false);
    };
  }
  part("stop").onclick = () => (page.isStopped = true);
  addShortcuts({ " ": [button("run"), button("stop")], ".": [button("step")] });
  await actions.reset();
}, true);
