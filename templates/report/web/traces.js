// Turns a panel into what plotly.js draws. The types mirror `src/report/figure.rs`.

/**
 * @typedef {(number | null)[]} Numbers A value that is not finite is null.
 * @typedef {{label: string, log: boolean, whole: boolean, names: string[]}} Axis
 * @typedef {{label: string, log: boolean, whole: boolean, least: number, greatest: number, colours: number[][]}} Scale
 * @typedef {{label: string, x: number, y: Numbers, sd: Numbers, low: Numbers, high: Numbers, inner?: Numbers[][]}} Curve
 * @typedef {{name: string, colour: number[], is_dashed?: boolean, curves: Curve[]}} Series
 * @typedef {{name: string, x: Axis, y: Axis, scale: Scale | null}} Frame
 * @typedef {Frame & {kind: "lines" | "stairs" | "points" | "bars", xs: Numbers[], series: Series[], bar_spacing?: number}} Curves
 * @typedef {Frame & {kind: "map", x_edges: number[], y_edges: number[], cells: Numbers[]}} HeatMap
 * @typedef {Curves | HeatMap} Panel
 * @typedef {{data: object[], layout: object, nonPositive: number}} Drawing `nonPositive` counts the values that a log scale leaves out.
 */

/** A curve of at most this many points has a marker on each. */
const FEW_POINTS = 30;
const MAX_NAMES = 24;
const COLOURS = 10;
const DASHES = ["solid", "dash", "dot"];

/** @param {number[]} colour */
export const cssColour = (colour, opacity = 1) => `rgba(${colour.join(",")},${opacity})`;

/** The dash style of a series. Series that share a colour get different styles, if there are enough. @param {Curves} panel @param {Series} series */
export function dashes({ series: all, scale }, series) {
  if (series.is_dashed) return DASHES[1];
  return scale || all.length > COLOURS * DASHES.length ? DASHES[0] : DASHES[Math.floor(all.indexOf(series) / COLOURS)];
}

/** Escapes text, in which plotly.js would interpret tags, entities and `%{...}`. @param {string} text */
const escapeText = (text) => text.replace(/[&<>%$]/g, (letter) => `&#${letter.charCodeAt(0)};`);

/** @param {string} text */
export const short = (text) => escapeText(text.length > 40 ? `${text.slice(0, 39)}…` : text);

/** @param {Numbers[]} lists */
export function extent(lists) {
  let [least, greatest] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) {
      if (value !== null && value < least) least = value;
      if (value !== null && value > greatest) greatest = value;
    }
  }
  return [least, greatest];
}

/**
 * @param {Axis} axis
 * @param {number[]} range The least and the greatest value.
 */
function axisLayout({ label, log, whole, names }, [least, greatest], most = MAX_NAMES) {
  const places = names.map((_, place) => place).filter((place) => place % Math.ceil(names.length / most) === 0);
  return {
    title: { text: escapeText(label), standoff: 10 },
    type: log ? "log" : "linear",
    exponentformat: "power",
    minexponent: 5,
    automargin: true,
    zeroline: false,
    ticks: "outside",
    tickcolor: "#9aa4af",
    linecolor: "#9aa4af",
    gridcolor: "#eceff2",
    ...(whole && !log && greatest - least < 8 && { tick0: 0, dtick: 1 }),
    // Left alone, plotly.js labels the ticks between decades with bare digits.
    ...(log && (greatest / least > 50 ? { dtick: Math.ceil(Math.log10(greatest / least) / 10) } : { tickformat: "~g" })),
    ...(names.length > 0 && { tickmode: "array", tickvals: places, ticktext: places.map((at) => short(names[at])) }),
  };
}

/** The layout of a colour axis. On a log scale, the values that it maps are logarithms. @param {Scale} scale */
function colourAxisLayout({ label, log, whole, least, greatest, colours }) {
  const [cmin, cmax] = [least, greatest].map((end) => (log ? Math.log10(end) : end));
  const decades = Array.from({ length: log ? Math.floor(cmax) - Math.ceil(cmin) + 1 : 0 }, (_, n) => Math.ceil(cmin) + n);
  const tickvals = decades.length > 1 ? decades.filter((_, n) => n % Math.ceil(decades.length / 10) === 0) : [cmin, cmax];
  const ticktext = tickvals.map((at) => (Math.abs(at) > 5 ? (10 ** at).toExponential(2) : `${+(10 ** at).toPrecision(3)}`));
  const isFlat = cmin === cmax;
  return {
    cmin: isFlat ? cmin - Math.abs(cmin || 1) : cmin,
    cmax: isFlat ? cmax + Math.abs(cmax || 1) : cmax,
    colorscale: colours.map((colour, place) => [place / (colours.length - 1), `rgb(${colour.join(",")})`]),
    colorbar: {
      title: { text: short(label), side: "right" },
      thickness: 14,
      outlinewidth: 0,
      exponentformat: "power",
      minexponent: 5,
      ...(whole && greatest - least < 8 && !log && !isFlat && { tick0: 0, dtick: 1 }),
      ...(isFlat && { tickvals: [cmin] }),
      ...(log && { tickvals, ticktext }),
    },
  };
}

/** @param {HeatMap} panel @param {boolean} log @returns {Drawing} */
export function drawMap({ x, y, scale, x_edges, y_edges, cells }, log) {
  const fit = cells.map((row) => row.map((value) => (value === null || (log && value <= 0) ? null : value)));
  const [least, greatest] = extent(fit);
  /** @param {Axis} axis @param {number[]} edges @param {number} at */
  const middle = ({ names, log: isLog }, edges, at) =>
    names[at] ?? +(isLog ? Math.sqrt(edges[at] * edges[at + 1]) : (edges[at] + edges[at + 1]) / 2).toPrecision(9);
  const columns = x_edges.slice(1).map((_, at) => escapeText(`${x.label} ${middle(x, x_edges, at)}`));
  const rows = y_edges.slice(1).map((_, at) => escapeText(`${y.label} ${middle(y, y_edges, at)}`));
  const trace = {
    type: "heatmap",
    x: x_edges,
    y: y_edges,
    z: log ? fit.map((row) => row.map((value) => value && Math.log10(value))) : fit,
    text: fit.map((row, at) => row.map((value, column) => (value === null ? "" : `${columns[column]}<br>${rows[at]}<br><b>${value}</b>`))),
    hoverinfo: "text",
    hoverongaps: false,
    coloraxis: "coloraxis",
    xgap: y.names.length > 0 && columns.length <= 120 ? 1 : 0,
    ygap: y.names.length > 0 && rows.length <= 60 ? 2 : 0,
  };
  const layout = {
    height: y.names.length > 0 ? Math.min(Math.max(110 + 26 * rows.length, 190), 560) : 480,
    xaxis: { ...axisLayout(x, extent([x_edges]), 12), showgrid: false },
    yaxis: { ...axisLayout(y, extent([y_edges])), showgrid: false },
    ...(scale && least <= greatest && { coloraxis: colourAxisLayout({ ...scale, log, least, greatest }) }),
  };
  return { data: [trace], layout, nonPositive: log ? cells.flat().filter((value) => value !== null && value <= 0).length : 0 };
}

/** The lower or the upper edge of a curve's band. It is empty if there is no band. @param {Curve} curve @param {-1 | 1} side */
function edge({ y, sd, low, high }, side) {
  const given = side < 0 ? low : high;
  return given.length > 0 ? given : sd.map((reach, at) => (reach === null ? null : Number(y[at]) + side * reach));
}

/**
 * The outlines of a band, one for each unbroken stretch of its curve.
 * @param {{x: Numbers, y: Numbers, low: Numbers, high: Numbers}} curve
 * @param {number} floor The value drawn for a lower edge that a log scale cannot show.
 */
function band({ x, y, low, high }, floor) {
  /** @type {{x: Numbers, y: Numbers}} */
  const outline = { x: [], y: [] };
  for (let start = 0, end = 0; start < y.length; start = ++end) {
    while (end < y.length && y[end] !== null && low[end] !== null && high[end] !== null) end++;
    for (let turn = 0; turn < 2 * (end - start); turn++) {
      const at = start + turn < end ? start + turn : 2 * end - start - turn - 1;
      outline.x.push(x[at]);
      outline.y.push(Math.max(Number((start + turn < end ? high : low)[at]), floor));
    }
    outline.x.push(null);
    outline.y.push(null);
  }
  return outline;
}

/** @param {Curves} panel @param {Series[]} shown @param {boolean} log @returns {Drawing} */
export function drawCurves(panel, shown, log) {
  const { kind, xs, scale } = panel;
  let nonPositive = 0;
  /** @param {number | null} value */
  const fit = (value) => (log && value !== null && value <= 0 ? (nonPositive++, null) : value);
  // A series is one trace, in which a null separates its curves.
  const joined = shown.map(({ curves }) => ({
    x: curves.flatMap((curve) => [...xs[curve.x], null]),
    y: curves.flatMap((curve) => [...curve.y.map(fit), null]),
    sd: curves[0]?.sd.length ? curves.flatMap((curve) => [...curve.sd, null]) : [],
    low: curves.flatMap((curve) => [...edge(curve, -1), null]),
    high: curves.flatMap((curve) => [...edge(curve, 1), null]),
    hasBand: curves.some(({ sd, high }) => sd.length + high.length > 0),
  }));
  const [least, greatest] = extent(joined.map(({ y }) => y));
  const floor = log ? least / 1000 : -Infinity;
  const bands = joined.map((curve) => (curve.hasBand && kind === "lines" ? band(curve, floor) : null));
  /** @type {object[]} */
  const data = bands.flatMap((outline, at) => {
    const fillcolor = cssColour(shown[at].colour, 0.18);
    if (!outline) return [];
    const { curves } = shown[at];
    const inner = (curves[0].inner ?? []).map((_, depth) => {
      const [low, high] = [0, 1].map((side) => curves.flatMap((curve) => [...(curve.inner?.[depth][side] ?? []), null]));
      return band({ ...joined[at], low, high }, floor);
    });
    return [outline, ...inner].map((own, depth) => ({ ...own, uid: `band${at}_${depth}`, mode: "none", fill: "toself", fillcolor, hoverinfo: "skip" }));
  });
  shown.forEach(({ name, colour, curves }, at) => {
    const { x, y, sd, low, high, hasBand } = joined[at];
    /** @param {Numbers} ends */
    const reach = (ends) => ends.map((end, n) => Math.abs(Number(end) - Number(y[n])));
    const spread = sd.length > 0 ? " ± %{customdata:.4~g}" : hasBand ? " (%{customdata[0]:.4~g} to %{customdata[1]:.4~g})" : "";
    const color = cssColour(colour, Math.max(curves.length ** -0.35, 0.25));
    const isMarked = kind === "points" || (kind === "lines" && x.length <= FEW_POINTS + 1);
    // An isolated point needs a marker, as no line would pass through it.
    const sizes = y.map((value, n) => (value !== null && (y[n - 1] ?? y[n + 1] ?? null) === null ? 5 : 0));
    const hasRuns = curves.some(({ label }) => label);
    data.push({
      type: kind === "bars" ? "bar" : "scatter",
      // Without a `uid`, plotly.js may reuse a line's SVG elements for a band and leave the old line visible.
      uid: `line${at}`,
      name: escapeText(name),
      x,
      y,
      mode: kind === "points" ? "markers" : isMarked || sizes.includes(5) ? "lines+markers" : "lines",
      line: {
        color,
        width: curves.length > 1 || shown.length > 30 ? 1 : 2,
        shape: kind === "stairs" ? "hv" : "linear",
        dash: dashes(panel, shown[at]),
      },
      marker: { color, opacity: 1, size: isMarked ? (x.length > 100 ? 4 : 7) : sizes, line: { width: 0 } },
      ...(kind === "bars" && { width: 0.8 * (panel.bar_spacing ?? 1) }),
      ...(kind === "points" && hasBand && { error_y: { symmetric: false, array: reach(high), arrayminus: reach(low), color, thickness: 1, width: 0 } }),
      ...(hasBand && { customdata: sd.length > 0 ? sd : low.map((end, n) => [end, high[n]]) }),
      ...(hasRuns && { hovertext: curves.flatMap((curve) => Array(curve.y.length + 1).fill(escapeText(curve.label))) }),
      hovertemplate:
        `<b>%{fullData.name}</b>${hasRuns ? "<br>%{hovertext}" : ""}<br>${panel.x.names.length > 0 ? "" : `${escapeText(panel.x.label)} %{x}<br>`}` +
        `${panel.y.names.length > 0 ? "%{y}" : "%{y:.7~g}"}${spread}<extra></extra>`,
    });
  });
  if (scale) data.push({ uid: "scale", x: [null], y: [null], mode: "markers", marker: { color: [0], coloraxis: "coloraxis" } });
  const top = Math.max(greatest, extent(bands.map((outline) => outline?.y ?? []))[1]);
  const [low, high] = [Math.log10(least), Math.log10(top)];
  const margin = (high - low) / 20 || 0.5;
  const { names } = panel.y;
  const layout = {
    height: names.length > 0 ? 190 : kind === "bars" ? 320 : 440,
    xaxis: { ...axisLayout(panel.x, extent(xs)), ...(panel.x.names.length > 0 && { range: [-0.5, panel.x.names.length - 0.5] }) },
    yaxis: {
      ...axisLayout({ ...panel.y, log }, [kind === "bars" && !log ? 0 : least, top]),
      ...(log && least <= greatest && kind !== "bars" && { range: [low - margin, high + margin] }),
      ...(names.length > 0 && { range: [-0.5, names.length - 0.5] }),
    },
    ...(scale && { coloraxis: colourAxisLayout(scale) }),
  };
  return { data, layout, nonPositive };
}
