// Draws figures with their controls, and draws them again as they grow.

import { make } from "./dom.js";
import { fileName, savePicture } from "./saving.js";
import { cssColour, drawApart, drawCurves, drawMap } from "./traces.js";
import { Zoom } from "./zoom.js";

/**
 * @typedef {import("./traces.js").Panel} Panel
 * @typedef {import("./traces.js").Series} Series
 * @typedef {{id: string, title: string, notes: string[], omissions: string[], choice: string, panels: Panel[]}} Figure
 * @typedef {{react(element: Element, data: object[], layout: object, options: object): Promise<unknown>,
 *   toImage(element: Element, options: object): Promise<string>, purge(element: Element): void}} Library
 * @typedef {{on(event: string, listener: (changes: object) => void): void, layout: Parameters<Zoom["note"]>[1]}} Plot
 */

/** With more series than this, only the first `FEW_INITIAL_SERIES` are shown at first. */
const MAX_INITIAL_SERIES = 100;
const FEW_INITIAL_SERIES = 20;
/** A legend with more series than this gets a filter. */
const LONG_LEGEND = 10;
/** The most series that get a panel each. */
const MAX_OWN_PANELS = 12;
/** A saved picture is at least this many pixels wide. */
const MIN_SAVED_WIDTH = 560;
/** Where colour shows a swept value, a saved picture lists the parameter sets only if they are as few as this. */
const FEW_SETS = 12;

const LAYOUT = {
  margin: { l: 60, r: 24, t: 26, b: 48 },
  font: { family: "system-ui, sans-serif", size: 13, color: "#1c2128" },
  showlegend: false,
  hovermode: "closest",
  // plotly.js keeps the chosen tool, such as panning, for as long as this stays the same.
  uirevision: 1,
};
const OPTIONS = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "autoScale2d"]],
  doubleClick: "autosize",
  // A tip would cover the buttons that save the figure.
  showTips: false,
};

export const library = () => /** @type {{Plotly: Library}} */ (/** @type {unknown} */ (globalThis)).Plotly;

/** One figure. The user's choices of panel, series and zoom are kept by name, so they survive new data. */
export class FigureView {
  /** @param {Figure} figure */
  constructor(figure) {
    this.figure = figure;
    this.zoom = new Zoom();
    this.isListening = false;
    /** The series that are drawn, and the sentences below them. @type {{series: Series[], notes: string[]}} */
    this.drawn = { series: [], notes: [] };
    /** @type {Map<string, boolean>} */
    this.toggled = new Map();
    const redraw = () => void this.draw();
    this.title = make("h2");
    this.choice = make("span");
    this.select = make("select", { onchange: redraw });
    this.log = make("input", { type: "checkbox", className: "log", onchange: redraw });
    this.apart = make("input", { type: "checkbox", className: "apart", onchange: redraw });
    this.filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the series", oninput: redraw });
    this.plot = make("div", { className: "plot" });
    this.legend = make("div", { className: "legend" });
    this.notes = make("p", { className: "notes quiet" });
    this.chooser = make("label", {}, [this.choice, " ", this.select]);
    this.scaler = make("label", {}, [this.log, " Log scale"]);
    this.splitter = make("label", {}, [this.apart, " A panel each"]);
    const savers = /** @type {const} */ (["svg", "png"]).map((format) => {
      const [name, onclick] = [format.toUpperCase(), () => void this.save(format)];
      return make("button", { className: `save-${format}`, title: `Save the figure as ${name}`, onclick }, [name]);
    });
    this.tools = make("div", { className: "tools bar" }, [
      make("button", { className: "all", onclick: () => this.toggleAll(true) }, ["All"]),
      make("button", { className: "none", onclick: () => this.toggleAll(false) }, ["None"]),
      this.filter,
    ]);
    const bar = make("div", { className: "bar" }, [this.title, this.chooser, this.splitter, this.scaler, make("span", { className: "savers" }, savers)]);
    const parts = [bar, this.plot, this.tools, this.legend, this.notes];
    this.element = make("section", { className: "figure card", id: `figure-${figure.id}` }, parts);
    this.listed = "";
  }

  /** @param {Figure} figure */
  update(figure) {
    const names = figure.panels.map(({ name }) => name);
    this.figure = figure;
    this.title.textContent = figure.title;
    this.choice.textContent = figure.choice;
    this.chooser.hidden = names.length < 2 && !(figure.choice && names[0]);
    // Rebuild the menu only if it has changed, as rebuilding closes an open menu.
    if (names.length !== this.select.length || names.some((name, at) => name !== this.select.options[at].value)) {
      const chosen = this.select.value;
      this.select.replaceChildren(...names.map((name) => make("option", { value: name }, [name])));
      this.select.selectedIndex = Math.max(names.indexOf(chosen), 0);
    }
    return this.draw();
  }

  get panel() {
    return this.figure.panels[this.select.selectedIndex];
  }

  /** The series that pass the filter. */
  get matching() {
    const wanted = this.filter.value.toLowerCase();
    return this.panel.kind === "map" ? [] : this.panel.series.filter(({ name }) => name.toLowerCase().includes(wanted));
  }

  /** @param {boolean} isOn */
  toggleAll(isOn) {
    for (const { name } of this.matching) this.toggled.set(name, isOn);
    void this.draw();
  }

  /** @param {Series[]} series @param {Set<Series>} shown */
  list(series, shown) {
    const listed = JSON.stringify(series.map(({ name, colour, dashes }) => [name, colour, dashes]));
    if (listed !== this.listed) this.legend.replaceChildren(...series.map((one) => this.entry(one)));
    this.listed = listed;
    this.legend.querySelectorAll("input").forEach((box, at) => (box.checked = shown.has(series[at])));
  }

  /** @param {Series} series */
  entry(series) {
    const { name, colour, dashes } = series;
    const box = make("input", { type: "checkbox", className: dashes });
    box.style.setProperty("--colour", cssColour(colour));
    box.onchange = () => {
      this.toggled.set(name, box.checked);
      void this.draw();
    };
    return make("label", {}, [box, name]);
  }

  /** Whether the series are different things, and not one thing in several sets or states. `src/report/plot/mod.rs` has the same rule. */
  get canSplit() {
    const { figure, panel } = this;
    return panel.kind !== "map" && panel.series.length > 1 && (figure.id === "sweep" || figure.choice === "Environment");
  }

  get isSplit() {
    return this.canSplit && this.apart.checked && this.drawn.series.length > 0;
  }

  /** @param {Series[]} shown @param {boolean} log */
  drawing(shown, log) {
    const { panel } = this;
    return panel.kind === "map" ? drawMap(panel, log) : (this.isSplit ? drawApart : drawCurves)(panel, shown, log);
  }

  /** The title of a saved picture, and the words of its file's name. */
  get naming() {
    const { figure, panel } = this;
    const isNumbered = panel.name && ["Environment", "Output"].includes(figure.choice);
    // The x axis already names the one parameter of a sweep.
    const own = isNumbered ? `${figure.choice.toLowerCase()} ${panel.name}` : figure.choice ? panel.name : "";
    return { title: own ? `${figure.title}: ${own}` : figure.title, words: [figure.id, own] };
  }

  /** Saves what is in view as a picture that can stand alone. @param {"svg" | "png"} format */
  async save(format) {
    const { panel, drawn, naming } = this;
    // A page's heading is the path of its model or table.
    const subject = document.querySelector("h1")?.textContent ?? "";
    const size = { width: Math.max(this.plot.clientWidth, MIN_SAVED_WIDTH), height: this.plot.clientHeight };
    const plot = await library().toImage(this.plot, { format: "svg", imageDataOnly: true, ...size });
    const isNamed = panel.kind === "map" || this.isSplit || (panel.scale ? drawn.series.length > FEW_SETS : this.legend.hidden);
    const parts = { plot, ...size, title: naming.title, subject, legend: isNamed ? [] : this.keyed(drawn.series), notes: drawn.notes };
    await savePicture(parts, fileName(subject, ...naming.words), format);
  }

  /** The entries of a saved picture's legend. @param {Series[]} series */
  keyed(series) {
    return series.map((one) => ({ ...one, hasLine: this.panel.kind !== "points", hasDot: this.panel.kind === "points" }));
  }

  async draw() {
    const { panel, matching } = this;
    const series = panel.kind === "map" ? [] : panel.series;
    const initiallyShown = series.length > MAX_INITIAL_SERIES ? FEW_INITIAL_SERIES : series.length;
    const shown = series.filter(({ name }, at) => this.toggled.get(name) ?? at < initiallyShown);
    this.scaler.hidden = panel.kind !== "map" && panel.y.names.length > 0;
    const log = this.log.checked;
    this.splitter.hidden = !this.canSplit;
    const drawn = this.canSplit && this.apart.checked ? shown.slice(0, MAX_OWN_PANELS) : shown;
    this.drawn.series = drawn;
    const { data, layout, axes, nonPositive } = this.drawing(drawn, log);
    this.tools.hidden = series.length <= LONG_LEGEND && !this.filter.value;
    this.legend.hidden = series.length < 2 && shown.length === series.length;
    this.list(matching, new Set(shown));
    const omissions = [
      ...this.figure.omissions,
      ...(shown.length < series.length ? [`Only ${shown.length} of ${series.length} series are on.`] : []),
      ...(drawn.length < shown.length ? [`Only the first ${drawn.length} series have a panel.`] : []),
      ...(nonPositive > 0 ? [`Values of zero or less have no place on a log scale, and are left blank: ${nonPositive} in all.`] : []),
    ];
    this.notes.replaceChildren(this.figure.notes.join(" "), " ", make("strong", {}, [omissions.join(" ")]));
    this.element.ariaBusy = "true";
    this.drawn.notes = [...this.figure.notes, ...omissions];
    await library().react(this.plot, data, { ...LAYOUT, ...layout, ...this.zoom.layout(axes) }, OPTIONS);
    const plot = /** @type {Plot} */ (/** @type {unknown} */ (this.plot));
    // A new range needs new ticks.
    if (!this.isListening) plot.on("plotly_relayout", (changes) => void (this.zoom.note(changes, plot.layout) && this.draw()));
    this.isListening = true;
    this.element.ariaBusy = "false";
  }
}

/** @type {WeakMap<Element, Map<string, FigureView>>} */
const figureViews = new WeakMap();

/**
 * Fills `element`, which holds nothing else, with `figures`. Called again, it keeps the user's choices and zoom.
 * @param {Element} element
 * @param {Figure[]} figures
 */
export async function drawFigures(element, figures) {
  const earlier = figureViews.get(element) ?? new Map();
  /** @type {FigureView[]} */
  const views = figures.map((figure) => earlier.get(figure.id) ?? new FigureView(figure));
  figureViews.set(element, new Map(views.map((view) => [view.figure.id, view])));
  for (const view of earlier.values()) if (!views.includes(view)) library().purge(view.plot);
  if (views.length !== element.children.length || views.some((view, at) => view.element !== element.children[at])) {
    element.replaceChildren(...views.map((view) => view.element));
  }
  await Promise.all(views.map((view, at) => view.update(figures[at])));
}
