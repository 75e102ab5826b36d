// Turns a panel into what plotly.js draws. The types mirror `src/report/figure.rs`.

import { AxisView, colourAxisLayout, escapeText, extent } from "./scales.js";

/**
 * @typedef {import("./scales.js").Numbers} Numbers
 * @typedef {import("./scales.js").Axis} Axis
 * @typedef {{label: string, x: number, y: Numbers, sd: Numbers, low: Numbers, high: Numbers, inner?: Numbers[][]}} Curve
 * @typedef {{name: string, colour: number[], dashes: "solid" | "dash" | "dot", curves: Curve[]}} Series
 * @typedef {{name: string, x: Axis, y: Axis, scale: import("./scales.js").Scale | null}} Frame
 * @typedef {Frame & {kind: "lines" | "stairs" | "points" | "bars", xs: Numbers[], series: Series[], bar_spacing?: number}} Curves
 * @typedef {Frame & {kind: "map", x_edges: number[], y_edges: number[], cells: Numbers[], extremes: number[][][] | null}} HeatMap
 * @typedef {Curves | HeatMap} Panel
 * @typedef {{data: object[], layout: object, axes: import("./zoom.js").Axes, nonPositive: number}} Drawing
 *   `nonPositive` counts the values that a log scale leaves out.
 */

/** A curve of at most this many points has a marker on each. */
const FEW_POINTS = 30;
/** The height of a series' own panel, and of the room for its heading, in pixels. */
const OWN_PANEL = 150;
const OWN_HEADING = 30;

/** @param {number[]} colour */
export const cssColour = (colour, opacity = 1) => (opacity < 1 ? `rgba(${colour.join(",")},${opacity})` : `rgb(${colour.join(",")})`);

/** @param {HeatMap} panel @param {boolean} log @returns {Drawing} */
export function drawMap({ x, y, scale, x_edges, y_edges, cells, extremes }, log) {
  const fit = cells.map((row) => row.map((value) => (value === null || (log && value <= 0) ? null : value)));
  const [least, greatest] = extent(fit);
  /** @param {Axis} axis @param {number[]} edges */
  const middles = ({ log: isLog }, edges) => edges.slice(1).map((end, at) => (isLog ? Math.sqrt(edges[at] * end) : (edges[at] + end) / 2));
  const [xs, ys] = [middles(x, x_edges), middles(y, y_edges)];
  /** @param {Axis} axis @param {number[]} places */
  const captions = ({ label, names, values }, places) =>
    places.map((place, at) => escapeText(`${label} ${values?.[at] ?? names[at] ?? +place.toPrecision(6)}`));
  const [columns, rows] = [captions(x, xs), captions(y, ys)];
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
  const triangles = (extremes ?? []).map((places, end) => ({
    uid: `extreme${end}`,
    x: places.map(([column]) => xs[column]),
    y: places.map(([, row]) => ys[row]),
    mode: "markers",
    marker: { symbol: end ? "triangle-up" : "triangle-down", size: 11, color: "#fff", line: { width: 1, color: "#1c2128" } },
    cliponaxis: false,
    hoverinfo: "skip",
  }));
  const nonPositive = log ? cells.flat().filter((value) => value !== null && value <= 0).length : 0;
  const marks = extremes ? [nonPositive > 0 ? "" : "▼ ", "▲ "] : undefined;
  const height = y.names.length > 0 && !y.values ? Math.min(Math.max(110 + 26 * rows.length, 190), 560) : 480;
  const layout = {
    height,
    ...(scale && least <= greatest && { coloraxis: colourAxisLayout({ ...scale, log, least, greatest }, { marks, most: height < 300 ? 4 : 8 }) }),
  };
  const [across, up, style] = [extent([x_edges]), extent([y_edges]), { showgrid: false }];
  const axes = { xaxis: new AxisView(x, across, { range: across, mostNames: 12, style }), yaxis: new AxisView(y, up, { range: up, style }) };
  return { data: [trace, ...triangles], layout, axes, nonPositive };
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
        dash: shown[at].dashes,
      },
      marker: { color, opacity: 1, size: isMarked ? (x.length > 100 ? 4 : 7) : sizes, line: { width: 0 } },
      ...(kind === "bars" && { width: 0.8 * (panel.bar_spacing ?? 1) }),
      ...(kind === "points" && hasBand && { error_y: { symmetric: false, array: reach(high), arrayminus: reach(low), color, thickness: 1, width: 0 } }),
      ...(hasBand && { customdata: sd.length > 0 ? sd : low.map((end, n) => [end, high[n]]) }),
      ...(hasRuns && { hovertext: curves.flatMap((curve) => Array(curve.y.length + 1).fill(escapeText(curve.label))) }),
      hovertemplate:
        `<b>%{fullData.name}</b>${hasRuns ? "<br>%{hovertext}" : ""}<br>${panel.x.names.length > 0 ? "" : `${escapeText(panel.x.label)} %{x:.7~g}<br>`}` +
        `${panel.y.names.length > 0 ? "%{y}" : "%{y:.7~g}"}${spread}<extra></extra>`,
    });
  });
  if (scale) data.push({ uid: "scale", x: [null], y: [null], mode: "markers", marker: { color: [0], coloraxis: "coloraxis" } });
  const top = Math.max(greatest, extent(bands.map((outline) => outline?.y ?? []))[1]);
  const margin = (top / least) ** (1 / 20) > 1 ? (top / least) ** (1 / 20) : 3;
  const logRange = log && least <= greatest && kind !== "bars" ? [least / margin, top * margin] : null;
  /** @param {Axis} axis */
  const ofNames = ({ names }) => (names.length > 0 ? [-0.5, names.length - 0.5] : null);
  const axes = {
    xaxis: new AxisView(panel.x, extent(xs, panel.x.log ? 0 : -Infinity), { range: ofNames(panel.x) }),
    yaxis: new AxisView({ ...panel.y, log }, [kind === "bars" && !log ? 0 : least, top], { range: ofNames(panel.y) ?? logRange }),
  };
  const layout = { height: panel.y.names.length > 0 ? 190 : kind === "bars" ? 320 : 440, ...(scale && { coloraxis: colourAxisLayout(scale) }) };
  return { data, layout, axes, nonPositive };
}

/** The same with a panel for each series, one below the other. @param {Curves} panel @param {Series[]} shown @param {boolean} log @returns {Drawing} */
export function drawApart(panel, shown, log) {
  const height = OWN_PANEL * shown.length;
  /** @type {Drawing} */
  const whole = { data: [], layout: {}, axes: {}, nonPositive: 0 };
  const annotations = shown.map((series, at) => {
    const { label } = panel.y;
    const own = label.startsWith("value") ? series.name + label.slice("value".length) : `${series.name}: ${label}`;
    const { data, axes, nonPositive } = drawCurves({ ...panel, y: { ...panel.y, label: own } }, [series], log);
    const [number, top] = [at > 0 ? at + 1 : "", 1 - at / shown.length];
    whole.data.push(...data.map((trace, n) => ({ ...trace, uid: `apart${at}_${n}`, yaxis: `y${number}` })));
    whole.nonPositive += nonPositive;
    const domain = [Math.max(top - (OWN_PANEL - OWN_HEADING) / height, 0), top];
    axes.xaxis.options.style = { anchor: `y${number}` };
    axes.yaxis.options.style = { domain, title: { text: "" }, nticks: 5 };
    Object.assign(whole.axes, { xaxis: axes.xaxis, [`yaxis${number}`]: axes.yaxis });
    return { text: escapeText(own), xref: "paper", x: 0, xanchor: "left", yref: "paper", y: top, yanchor: "bottom", showarrow: false };
  });
  return { ...whole, layout: { height: height + 70, annotations } };
}
