// Draws figures with their controls, and draws them again as they grow.

import { make } from "./dom.js";
import { dashes, drawCurves, drawMap, cssColour } from "./traces.js";

/**
 * @typedef {import("./traces.js").Panel} Panel
 * @typedef {import("./traces.js").Series} Series
 * @typedef {{id: string, title: string, notes: string[], omissions: string[], choice: string, panels: Panel[]}} Figure
 * @typedef {{react(element: Element, data: object[], layout: object, options: object): Promise<unknown>,
 *   purge(element: Element): void}} Library
 */

/** With more series than this, only the first `FEW_INITIAL_SERIES` are shown at first. */
const MAX_INITIAL_SERIES = 100;
const FEW_INITIAL_SERIES = 20;
/** A legend with more series than this gets a filter. */
const LONG_LEGEND = 10;

const LAYOUT = {
  margin: { l: 60, r: 24, t: 26, b: 48 },
  font: { family: "system-ui, sans-serif", size: 13, color: "#1c2128" },
  showlegend: false,
  hovermode: "closest",
};
const OPTIONS = {
  responsive: true,
  displaylogo: false,
  modeBarButtons: [["zoom2d", "pan2d", "autoScale2d", "toImage"]],
  toImageButtonOptions: { format: "svg" },
};

export const library = () => /** @type {{Plotly: Library}} */ (/** @type {unknown} */ (globalThis)).Plotly;

/** One figure. The user's choices of panel and series are kept by name, so they survive new data. */
export class FigureView {
  /** @param {Figure} figure */
  constructor(figure) {
    this.figure = figure;
    /** @type {Map<string, boolean>} */
    this.toggled = new Map();
    const redraw = () => void this.draw();
    this.title = make("h2");
    this.choice = make("span");
    this.select = make("select", { onchange: redraw });
    this.log = make("input", { type: "checkbox", className: "log", onchange: redraw });
    this.filter = make("input", { type: "search", placeholder: "Filter", ariaLabel: "Filter the series", oninput: redraw });
    this.plot = make("div", { className: "plot" });
    this.legend = make("div", { className: "legend" });
    this.notes = make("p", { className: "notes quiet" });
    this.chooser = make("label", {}, [this.choice, " ", this.select]);
    this.scaler = make("label", {}, [this.log, " Log scale"]);
    this.tools = make("div", { className: "tools bar" }, [
      make("button", { className: "all", onclick: () => this.toggleAll(true) }, ["All"]),
      make("button", { className: "none", onclick: () => this.toggleAll(false) }, ["None"]),
      this.filter,
    ]);
    const bar = make("div", { className: "bar" }, [this.title, this.chooser, this.scaler]);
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
    const listed = JSON.stringify(series.map(({ name, colour }) => [name, colour]));
    if (listed !== this.listed) this.legend.replaceChildren(...series.map((one) => this.entry(one)));
    this.listed = listed;
    this.legend.querySelectorAll("input").forEach((box, at) => (box.checked = shown.has(series[at])));
  }

  /** @param {Series} series */
  entry(series) {
    const [{ name, colour }, { panel }] = [series, this];
    const box = make("input", { type: "checkbox", className: panel.kind === "map" ? "" : dashes(panel, series) });
    box.style.setProperty("--colour", cssColour(colour));
    box.onchange = () => {
      this.toggled.set(name, box.checked);
      void this.draw();
    };
    return make("label", {}, [box, name]);
  }

  /** @param {Series[]} shown @param {boolean} log */
  drawing(shown, log) {
    return this.panel.kind === "map" ? drawMap(this.panel, log) : drawCurves(this.panel, shown, log);
  }

  async draw() {
    const { panel, matching } = this;
    const series = panel.kind === "map" ? [] : panel.series;
    const initiallyShown = series.length > MAX_INITIAL_SERIES ? FEW_INITIAL_SERIES : series.length;
    const shown = series.filter(({ name }, at) => this.toggled.get(name) ?? at < initiallyShown);
    this.scaler.hidden = panel.kind !== "map" && panel.y.names.length > 0;
    const log = this.log.checked;
    const { data, layout, nonPositive } = this.drawing(shown, log);
    this.tools.hidden = series.length <= LONG_LEGEND && !this.filter.value;
    this.legend.hidden = series.length < 2 && shown.length === series.length;
    this.list(matching, new Set(shown));
    const omissions = [
      ...this.figure.omissions,
      ...(shown.length < series.length ? [`Only ${shown.length} of ${series.length} series are on.`] : []),
      ...(nonPositive > 0 ? [`Values of zero or less have no place on a log scale, and are left blank: ${nonPositive} in all.`] : []),
    ];
    this.notes.replaceChildren(this.figure.notes.join(" "), " ", make("strong", {}, [omissions.join(" ")]));
    this.element.ariaBusy = "true";
    // plotly.js keeps the user's zoom for as long as `uirevision` stays the same.
    await library().react(this.plot, data, { ...LAYOUT, ...layout, uirevision: `${log} ${panel.name}` }, OPTIONS);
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
