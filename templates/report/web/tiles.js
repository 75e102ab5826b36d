// Draws the report of a fit: its table of estimates, and galleries of small figures. The types mirror `src/report/fit/tiles.rs`.

import { make } from "./dom.js";
import { FigureView, library } from "./figures.js";
import { extent } from "./scales.js";
import { cssColour, drawCurves } from "./traces.js";

/**
 * @typedef {import("./traces.js").Curve} TileCurve
 * @typedef {import("./traces.js").Series} Series
 * @typedef {import("./traces.js").Curves & {dots: TileCurve[][], crosses: TileCurve[][], rules: (number | null)[][],
 *   y_range: number[] | null}} Tile
 * @typedef {{id: string, title: string, notes: string[], tiles: Tile[]}} Gallery
 * @typedef {{estimates: string[][], galleries: Gallery[]}} Fit
 */

/** A gallery shows this many tiles at a time. */
const TILES_A_PAGE = 12;
/** Of more dots than this in a tile, each is smaller and lets the others show through. */
const MANY_DOTS = 150;
/** The galleries with a simple tile for each parameter or pair. */
const SMALL = ["profiles", "posteriors", "pairs"];
const RULE = { type: "line", layer: "below", line: { color: "#78828c", width: 1, dash: "dash" } };

/**
 * The ends of a log axis. It holds the error bars, but follows a line only a little below the dots.
 * @param {number[] | null} given @param {Series[]} lines @param {Series[]} dots
 */
function logRange(given, lines, dots) {
  /** @param {Series[]} series */
  const span = (series) =>
    extent(series.flatMap(({ curves }) => curves).map(({ y, low, high }) => [...y, ...low, ...high].filter((value) => Number(value) > 0)));
  const [[lowLine, highLine], [lowDot, highDot]] = [lines, dots].map(span);
  const [low, high] = (given ?? [Math.min(lowDot, Math.max(lowLine, lowDot / 30)), Math.max(highLine, highDot)]).map(Math.log10);
  const margin = given ? 0 : (high - low) / 20 || 0.5;
  return Number.isFinite(high - low) ? [10 ** (low - margin), 10 ** (high + margin)] : null;
}

/** One tile, with the legend and the log scale of any figure. */
class TileView extends FigureView {
  /** @param {Tile} tile @param {Gallery} gallery */
  constructor(tile, gallery) {
    super({ id: "", title: tile.name, notes: [], omissions: [], choice: "", panels: [{ ...tile, kind: "lines", scale: null }] });
    this.element.removeAttribute("id");
    this.element.className = "figure tile";
    this.log.checked = tile.y.log;
    this.gallery = gallery;
    /** Whether it shows measurements, whose series are conditions. */
    this.isOfData = gallery.id === "fit";
  }

  /** @override */
  get naming() {
    const [{ id, title }, { name }] = [this.gallery, this.panel];
    return { title: name && name !== title ? `${title}: ${name}` : title, words: [id, name] };
  }

  /** @override @param {Series[]} series */
  keyed(series) {
    const { series: all, dots, crosses } = /** @type {Tile} */ (this.panel);
    const hasDot = (/** @type {number} */ at) => dots[at].length + crosses[at].length > 0;
    return series.map((one) => ({ ...one, hasLine: one.curves.length > 0, hasDot: hasDot(all.indexOf(one)) }));
  }

  /** @override @param {Series[]} shown @param {boolean} log */
  drawing(shown, log) {
    const tile = /** @type {Tile} */ (this.panel);
    /** @param {TileCurve[][]} curves */
    const seriesOf = (curves) => shown.map((one) => ({ ...one, curves: curves[tile.series.indexOf(one)] })).filter((one) => one.curves.length > 0);
    const [lines, dots, crosses] = [tile.series.map(({ curves }) => curves), tile.dots, tile.crosses].map(seriesOf);
    const isCrowded = dots.flatMap(({ curves }) => curves).reduce((sum, { y }) => sum + y.length, 0) > MANY_DOTS;
    /** @param {Series[]} series @param {"lines" | "points"} kind @param {(colour: number[]) => object} style */
    const traces = (series, kind, style) =>
      series.flatMap((one) => {
        const data = /** @type {{mode: string}[]} */ (drawCurves({ ...tile, kind, series: [one] }, [one], log).data);
        return data.map((trace) => (trace.mode === "none" ? trace : { ...trace, ...style(one.colour) }));
      });
    const data = [
      ...traces(lines, "lines", () => ({ mode: "lines" })),
      ...traces(crosses, "points", (colour) => ({ marker: { symbol: "x-thin", size: 7, line: { width: 1.5, color: cssColour(colour) } } })),
      ...traces(dots, "points", (colour) => ({ marker: { size: isCrowded ? 4 : 7, color: cssColour(colour, isCrowded ? 0.6 : 1) } })),
    ].map((trace, at) => ({ ...trace, uid: `trace${at}` }));

    const whole = drawCurves(tile, [...lines, ...crosses, ...dots], log);
    const [{ xaxis, yaxis }, { names }] = [whole.axes, tile.y];
    const [across, along] = tile.rules.map((values) => values.filter((value) => value !== null));
    const shapes = [
      ...across.map((x) => ({ ...RULE, x0: x, x1: x, yref: "paper", y0: 0, y1: 1 })),
      ...along.filter((y) => !log || y > 0).map((y) => ({ ...RULE, y0: y, y1: y, xref: "paper", x0: 0, x1: 1 })),
    ];
    const range = log ? logRange(tile.y_range, lines, [...dots, ...crosses]) : tile.y_range;
    xaxis.options.style = { nticks: 7 };
    yaxis.options = { range: range ?? yaxis.options.range, mostNames: names.length };
    const layout = {
      height: names.length > 0 ? 80 + 26 * names.length : tile.x.names.length > 0 ? 330 : 270,
      margin: { l: 48, r: 14, t: 22, b: 36 },
      font: { family: "system-ui, sans-serif", size: 11.5, color: "#1c2128" },
      shapes,
    };
    return { ...whole, data, layout };
  }

  /** @override */
  async draw() {
    const drawn = super.draw();
    const { y, series } = /** @type {Tile} */ (this.panel);
    this.scaler.hidden = !this.isOfData && !y.log;
    // Even a lone condition must be named.
    if (this.isOfData && series[0].name) this.legend.hidden = false;
    this.drawn.notes.unshift(...this.gallery.notes);
    await drawn;
  }
}

/** A section with a page of tiles, and the means to find others. @param {Element} parent @param {Gallery} gallery */
function drawGallery(parent, gallery) {
  const { id, title, notes, tiles } = gallery;
  const grid = make("div", { className: tiles.length > 4 && SMALL.includes(id) ? "tiles small" : "tiles" });
  const filter = make("input", { type: "search", placeholder: "Filter by name", ariaLabel: "Filter the figures" });
  const place = make("span", { className: "quiet place" });
  const [previous, next] = ["previous", "next"].map((className) => make("button", { className }, [className === "next" ? "Next" : "Previous"]));
  const tools = make("div", { className: "bar", hidden: tiles.length <= TILES_A_PAGE }, [filter, place, previous, next]);
  const parts = [make("div", { className: "bar" }, [make("h2", {}, [title]), tools]), make("p", { className: "quiet" }, [notes.join(" ")]), grid];
  const section = make("section", { className: "gallery card", id: `gallery-${id}` }, parts);
  parent.append(section);
  /** @type {TileView[]} */
  let views = [];
  let [first, drawn] = [0, Promise.resolve()];

  async function showPage() {
    const words = filter.value.toLowerCase().split(/\s+/);
    const matching = tiles.filter(({ name, x, y, series }) => {
      const text = [name, x.label, ...x.names, ...y.names, ...series.map((one) => one.name)].join("\n").toLowerCase();
      return words.every((word) => text.includes(word));
    });
    const page = matching.slice(first, first + TILES_A_PAGE);
    place.textContent = page.length > 0 ? `${first + 1} to ${first + page.length} of ${matching.length}` : "None";
    [previous.disabled, next.disabled] = [first === 0, first + page.length >= matching.length];
    for (const view of views) library().purge(view.plot);
    views = page.map((tile) => new TileView(tile, gallery));
    grid.replaceChildren(...views.map((view) => view.element));
    await Promise.all(views.map((view) => view.update(view.figure)));
  }
  /** Pages are drawn one after another, as a plot must not be purged while it is drawn. @param {number} start */
  function turnTo(start) {
    section.ariaBusy = "true";
    first = start;
    const turn = drawn.then(showPage).finally(() => (section.ariaBusy = String(drawn !== turn)));
    return (drawn = turn);
  }
  filter.oninput = () => turnTo(0);
  previous.onclick = () => turnTo(Math.max(first - TILES_A_PAGE, 0));
  next.onclick = () => turnTo(first + TILES_A_PAGE);
  return turnTo(0);
}

/** @param {Element} element @param {Fit} fit */
export async function drawFit(element, { estimates: [headings, ...rows], galleries }) {
  /** @param {"th" | "td"} tag @param {string[]} cells */
  const row = (tag, cells) => make("tr", {}, cells.map((cell) => make(tag, {}, [cell])));
  const table = make("table", {}, [row("th", headings), ...rows.map((cells) => row("td", cells))]);
  const parts = [make("h2", {}, ["Estimates"]), make("div", { tabIndex: 0 }, [table])];
  if (rows.length > 0) element.append(make("section", { className: "card", id: "estimates" }, parts));
  await Promise.all(galleries.map((gallery) => drawGallery(element, gallery)));
}
