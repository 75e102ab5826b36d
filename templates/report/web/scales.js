// Lays out axes and colour bars for plotly.js, with ticks that suit the range in view.

/**
 * @typedef {(number | null)[]} Numbers A value that is not finite is null.
 * @typedef {{label: string, log: boolean, whole: boolean, names: string[], values?: number[]}} Axis
 * @typedef {{label: string, log: boolean, whole: boolean, least: number, greatest: number, colours: number[][]}} Scale
 */

/** The most ticks that stand at names, and at swept values. */
const MAX_NAMES = 24;
const MAX_VALUES = 12;

/** Escapes text, in which plotly.js would interpret tags, entities and `%{...}`. @param {string} text */
export const escapeText = (text) => text.replace(/[&<>%$]/g, (letter) => `&#${letter.charCodeAt(0)};`);

/** @param {string} text */
export const short = (text) => escapeText(text.length > 40 ? `${text.slice(0, 39)}…` : text);

/** The least and the greatest of the values above `floor`. @param {Numbers[]} lists */
export function extent(lists, floor = -Infinity) {
  let [least, greatest] = [Infinity, -Infinity];
  for (const list of lists) {
    for (const value of list) {
      if (value === null || value <= floor) continue;
      if (value < least) least = value;
      if (value > greatest) greatest = value;
    }
  }
  return [least, greatest];
}

/** At most `most` round numbers from `low` to `high`, at least `least` apart. @param {number} low @param {number} high @param {number} most */
export function roundTicks(low, high, most, least = 0) {
  const rough = Math.max(high / most - low / most, least);
  const step = [1, 2, 5, 10].map((factor) => factor * 10 ** Math.floor(Math.log10(rough))).find((own) => own >= rough) ?? rough;
  const all = Array.from({ length: most + 1 }, (_, at) => Number(((Math.ceil(low / step) + at) * step).toPrecision(15)));
  return all.filter((value) => value <= high);
}

/** Ticks for a log axis: at powers of ten, else at 1, 2 and 5 times those, else evenly spaced. @param {number} low @param {number} high */
function logTicks(low, high) {
  const first = Math.floor(Math.log10(low));
  const decades = Array.from({ length: Math.min(Math.floor(Math.log10(high)) - first + 1, 700) }, (_, at) => first + at);
  /** @param {number[]} factors @param {number[]} powers */
  const within = (factors, powers) =>
    powers.flatMap((power) => factors.map((factor) => Number(`${factor}e${power}`))).filter((value) => low <= value && value <= high);
  const whole = within([1], decades.filter((power) => power % Math.ceil(decades.length / 10) === 0));
  const parts = within([1, 2, 5], decades);
  return whole.length >= 3 ? whole : parts.length >= 3 ? parts : roundTicks(low, high, 6).filter((value) => value > 0);
}

/** A value with three significant digits, or with as many more as keep it within `error`. @param {number} value */
function shortLabel(value, error = 0) {
  const isPlain = value === 0 || (Math.abs(value) >= 1e-3 && Math.abs(value) < 1e6);
  let digits = isPlain ? Math.max(Math.floor(Math.log10(Math.abs(value))) + 1, 3) : 3;
  while (digits < 17 && Math.abs(Number(value.toPrecision(digits)) - value) > error) digits++;
  const near = Number(value.toPrecision(digits));
  const [factor, power] = near.toExponential().split("e");
  return (isPlain ? String(near) : `${factor === "1" ? "" : `${factor}×`}10<sup>${Number(power)}</sup>`).replaceAll("-", "−");
}

/**
 * Some of the swept values in view, evenly spread. Those with short labels are preferred, and then those that include the
 * last value. `src/report/plot/axes.rs` chooses in the same way.
 * @param {number[]} values @param {number[]} range
 */
function sweptTicks(values, [low, high]) {
  const labelled = values.map((value, at) => ({ value, text: shortLabel(value, Math.abs(value - values[Math.abs(at - 1)]) / 100) }));
  const inView = labelled.filter(({ value }) => low <= value && value <= high);
  const least = Math.ceil(inView.length / MAX_VALUES);
  let [best, lowestCost] = [inView, Infinity];
  for (let stride = least; least > 1 && stride <= 2 * least; stride++) {
    const own = inView.filter((_, at) => at % stride === 0);
    const letters = own.reduce((sum, { text }) => sum + text.length, 0) / own.length;
    const cost = letters + Number((inView.length - 1) % stride > 0) + (2 * stride) / least;
    if (cost < lowestCost) [best, lowestCost] = [own, cost];
  }
  return { tickvals: best.map(({ value }) => value), ticktext: best.map(({ text }) => text) };
}

/** The ticks of an axis that shows `range`. @param {Axis} axis @param {number[]} range */
function tickLayout({ log, whole, names, values }, [low, high], mostNames = MAX_NAMES) {
  if (names.length > 0) {
    const inView = names.map((_, place) => place).filter((place) => !(place < low || place > high));
    const tickvals = inView.filter((_, at) => at % Math.ceil(inView.length / mostNames) === 0);
    return { tickmode: "array", tickvals, ticktext: tickvals.map((at) => short(names[at])) };
  }
  if (values) return { tickmode: "array", ...sweptTicks(values, [low, high]) };
  // Left alone, plotly.js labels the ticks between decades with bare digits.
  if (log && low > 0 && low <= high) {
    const tickvals = low < high ? logTicks(low, high) : logTicks(low / 10, high * 10);
    return { tickmode: "array", tickvals, ticktext: tickvals.map((value) => shortLabel(value)) };
  }
  return whole && high - low < 8 ? { tickmode: "linear", tick0: 0, dtick: 1 } : { tickmode: "auto" };
}

/** An axis of a drawing. */
export class AxisView {
  /**
   * @param {Axis} axis
   * @param {number[]} span The least and the greatest value that is drawn.
   * @param {{range?: number[] | null, mostNames?: number, style?: object}} options Without a `range`, plotly.js fits one to the marks.
   */
  constructor(axis, span, options = {}) {
    this.axis = axis;
    this.span = span;
    this.options = options;
  }

  /** @param {number[]} [zoomed] The range that the user has chosen. */
  layout(zoomed) {
    const { axis, span, options } = this;
    const { log } = axis;
    // A range that was chosen on a linear scale may reach below zero.
    const fitted = zoomed && log && zoomed[0] <= 0 ? [span[0], zoomed[1]] : zoomed;
    const range = fitted && fitted[0] < fitted[1] ? fitted : options.range;
    return {
      title: { text: escapeText(axis.label), standoff: 10 },
      type: log ? "log" : "linear",
      exponentformat: "power",
      minexponent: 5,
      automargin: true,
      zeroline: false,
      ticks: "outside",
      tickcolor: "#9aa4af",
      linecolor: "#9aa4af",
      gridcolor: "#eceff2",
      ...tickLayout(axis, range ?? span, options.mostNames),
      ...(range ? { range: log ? range.map(Math.log10) : [...range] } : { autorange: true }),
      ...options.style,
    };
  }
}

/**
 * The layout of a colour axis. On a log scale, the values that it maps are logarithms.
 * @param {Scale} scale
 * @param {{marks?: string[], most?: number}} options With `marks`, the ends get ticks whose labels begin with those. `most` limits the other ticks.
 */
export function colourAxisLayout({ label, log, whole, least, greatest, colours }, { marks, most = 8 } = {}) {
  const place = log ? Math.log10 : Number;
  const [cmin, cmax] = [least, greatest].map(place);
  const isFlat = cmin === cmax;
  /** @param {number} value */
  const isClear = (value) => !marks || Math.abs((place(value) - cmin) / (cmax - cmin) - 0.5) < 0.44;
  const round = isFlat ? [least] : (log ? logTicks(least, greatest) : roundTicks(least, greatest, most, Number(whole))).filter(isClear);
  const ends = (isFlat || !marks ? [] : [least, greatest]).map((value, end) => ({ value, text: marks?.[end] + shortLabel(value, greatest / 200 - least / 200) }));
  const ticks = [...ends.slice(0, 1), ...round.map((value) => ({ value, text: shortLabel(value) })), ...ends.slice(1)];
  return {
    cmin: isFlat ? cmin - Math.abs(cmin || 1) : cmin,
    cmax: isFlat ? cmax + Math.abs(cmax || 1) : cmax,
    colorscale: colours.map((colour, at) => [at / (colours.length - 1), `rgb(${colour.join(",")})`]),
    colorbar: {
      title: { text: short(label), side: "right" },
      thickness: 14,
      outlinewidth: 0,
      tickvals: ticks.map(({ value }) => place(value)),
      ticktext: ticks.map(({ text }) => text),
    },
  };
}
