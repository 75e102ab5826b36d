// The view of the agents, with its controls and legend.

import { enable } from "../report/web/controls.js";
import { make } from "../report/web/dom.js";
import { fileName } from "../report/web/saving.js";
import { Camera } from "./camera.js";
import { Key } from "./key.js";
import { drawAxes, picture } from "./lettering.js";
import { Painter } from "./painter.js";

/**
 * @typedef {{agent: string, count: number, drawn: number, width: number | null, key: number}} Group The agents of one state.
 * @typedef {{number: number, run: number, step: number, model: string, subject: string,
 *   groups: Group[], keys: import("./key.js").Shading[],
 *   variables: string[], axes: string[], labels: string[], radius: number | null, angles: number[],
 *   extent: number[][] | null}} Header `subject` names the parameter set and the run, if there are several.
 *   `extent` has the ranges of x and y that a grid covers, if they are known.
 */

const ROLES = ["x", "y", "z", "colour", "ground"];
/** @type {Record<string, string>} */
const SPECIALS = { "-type": "(agent type)", "-state": "(state)", "-none": "(none)" };
/** How many agents are sampled to estimate the distance between nearest neighbours. */
const SAMPLES = 101;
/** A saved picture has this many pixels for one of the page's, so that it can be printed. */
const PICTURE_RATIO = 2.5;

/** @param {string} id */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));

/** Fills a menu. An unchanged menu is not rebuilt, as it may be open. @param {string} role @param {string[]} names @param {string} chosen */
function fillMenu(role, names, chosen) {
  const select = byId(role);
  if (!names.includes(chosen)) names.push(chosen);
  if (select.dataset.names !== names.join()) {
    select.replaceChildren(...names.map((value) => make("option", { value }, [value[0] === "-" ? SPECIALS[value] : value])));
    select.dataset.names = names.join();
  }
  if (select.value !== chosen) select.value = chosen;
}

export class Stage {
  /** @param {() => void} onChoice Called when the user chooses other variables. */
  constructor(onChoice) {
    this.canvas = /** @type {HTMLCanvasElement} */ (document.getElementById("canvas"));
    this.lettering = /** @type {HTMLCanvasElement} */ (document.getElementById("lettering"));
    /** @type {Painter | undefined} */
    this.painter = undefined;
    this.camera = new Camera(this.canvas, () => void this.redraw());
    /** The variable that the user has chosen for each role. @type {Record<string, string>} */
    this.choices = {};
    /** @type {Set<string>} */
    this.hidden = new Set();
    /** @type {Header | undefined} */
    this.header = undefined;
    this.numbers = new Float32Array();
    /** The least and the greatest x, y and z that this run has shown. */
    this.low = [0, 0, 0];
    this.high = [0, 0, 0];
    /** @type {Key[]} */
    this.keys = [];
    this.spacing = 0;
    /** @type {Promise<void> | undefined} */
    this.drawing = undefined;
    for (const role of ROLES) {
      byId(role).onchange = () => {
        this.choices[role] = byId(role).value;
        onChoice();
      };
    }
    byId("size").oninput = () => void this.redraw();
    byId("reset").onclick = () => {
      if (this.header) this.camera.reset(this.isFlat, this.header.angles);
      void this.redraw();
    };
    byId("save").onclick = () => {
      const title = [this.header?.model, this.header?.subject, byId("census").textContent?.toLowerCase()].filter(Boolean).join(": ");
      const name = fileName(byId("title").textContent, this.header?.subject.replaceAll(/ of \d+| \(.*\)/g, "").toLowerCase() ?? "", `step ${this.header?.step}`);
      this.draw(PICTURE_RATIO);
      make("a", { href: picture(title, this.keys, [this.canvas, this.lettering]), download: `${name}.png` }).click();
      this.draw();
    };
    new ResizeObserver(() => void this.redraw()).observe(this.canvas);
    this.canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
    this.canvas.addEventListener("webglcontextrestored", () => {
      this.painter = undefined;
      void this.redraw();
    });
  }

  get isFlat() {
    return this.header?.axes[2] === "-none";
  }

  /** Forgets the agents, and all that the user has chosen for them. */
  clear() {
    [this.header, this.choices, this.keys] = [undefined, {}, []];
    byId("size").value = "0";
    delete byId("kinds").dataset.names;
    delete this.canvas.dataset.drawn;
  }

  /** The menus need the program, which picks the variables out of each frame. @param {boolean} isEnabled */
  enableMenus(isEnabled) {
    for (const role of ROLES) enable(byId(role), isEnabled);
  }

  /** Shows a frame, and resolves once it is drawn. @param {ArrayBuffer} bytes As `scene.rs` encodes it. */
  show(bytes) {
    const length = new DataView(bytes).getUint32(0, true);
    /** @type {Header} */
    const header = JSON.parse(new TextDecoder().decode(new Uint8Array(bytes, 4, length)));
    const earlier = this.header;
    [this.header, this.numbers] = [header, new Float32Array(bytes, 4 + length)];
    const hasMoved = header.axes.join() !== earlier?.axes.join();
    const isNew = header.run !== earlier?.run;
    if (isNew || hasMoved) [this.low, this.high, this.spacing] = [Array(3).fill(Infinity), Array(3).fill(-Infinity), 0];
    this.keys = header.keys.map((shading, at) => {
      const key = !isNew && this.keys[at]?.shading.name === shading.name ? this.keys[at] : new Key(shading);
      key.update(shading);
      return key;
    });
    if (this.isFlat !== (earlier?.axes[2] === "-none") || !earlier) this.camera.reset(this.isFlat, header.angles);
    this.measure();
    this.painter?.load(this.numbers);
    this.describe(header);
    return this.redraw();
  }

  /** The groups, each with the index of its first agent. */
  get groups() {
    let end = 0;
    return (this.header?.groups ?? []).map((group) => ({ ...group, first: (end += group.drawn) - group.drawn }));
  }

  measure() {
    const { numbers, low, high } = this;
    for (const { first, drawn, width, key: index } of this.groups) {
      const key = this.keys[index];
      for (let at = 4 * first; at < 4 * (first + drawn); ++at) {
        const [place, number] = [at & 3, numbers[at]];
        if (!Number.isFinite(number) || (width && place < 3)) continue;
        if (place === 3) {
          if (number < key.least) key.least = number;
          if (number > key.greatest) key.greatest = number;
        } else {
          if (number < low[place]) low[place] = number;
          if (number > high[place]) high[place] = number;
        }
      }
    }
    this.spacing ||= this.estimateSpacing();
  }

  /** The median distance between nearest neighbours in the largest group, kept within bounds that the box sets. */
  estimateSpacing() {
    const [largest] = this.groups.filter(({ width }) => !width).sort((a, b) => b.drawn - a.drawn);
    if (!largest || largest.drawn < 2) return 0;
    const { numbers } = this;
    const { first, drawn } = largest;
    const nearest = Array.from({ length: SAMPLES }, (_, sample) => {
      const own = 4 * (first + Math.floor((sample * drawn) / SAMPLES));
      let least = Infinity;
      for (let at = 4 * first; at < 4 * (first + drawn); at += 4) {
        const x = numbers[at] - numbers[own], y = numbers[at + 1] - numbers[own + 1], z = numbers[at + 2] - numbers[own + 2];
        const square = x * x + y * y + z * z;
        if (square > 0 && square < least) least = square;
      }
      return Math.sqrt(least);
    }).filter(Number.isFinite).sort((a, b) => a - b);
    const side = Math.max(...[0, 1, 2].map((axis) => this.high[axis] - this.low[axis]));
    if (!(side > 0)) return 0;
    return Math.min(side / 12, Math.max(nearest[nearest.length >> 1] ?? 0, (0.6 * side) / Math.sqrt(drawn)));
  }

  /** @param {Header} header */
  describe({ step, subject, variables, axes, keys, groups }) {
    const sum = (/** @type {"count" | "drawn"} */ key) => groups.reduce((total, group) => total + group[key], 0);
    const [count, drawn] = [sum("count"), sum("drawn")].map((number) => number.toLocaleString("en"));
    const some = drawn === count ? "" : ` (${drawn} drawn)`;
    byId("census").textContent = `Step ${step.toLocaleString("en")}, ${count} agent${count === "1" ? "" : "s"}${some}`;
    byId("subject").textContent = subject;
    byId("subject").hidden = !subject;
    axes.forEach((name, axis) => fillMenu(ROLES[axis], ["-none", ...variables], name));
    keys.forEach((key, at) => fillMenu(ROLES[3 + at], ["-type", "-state", ...key.variables], key.name));
    byId("grounding").hidden = keys.length < 2;
    byId("placing").hidden = groups.every(({ width }) => width);
    byId("key").replaceChildren(...this.keys.flatMap((key) => key.elements));

    const kinds = [...new Set(groups.map(({ agent }) => agent))];
    if (byId("kinds").dataset.names === kinds.join()) return;
    byId("kinds").dataset.names = kinds.join();
    this.hidden.clear();
    byId("kinds").replaceChildren(...(kinds.length > 1 ? kinds.map((kind) => this.toggle(kind)) : []));
  }

  /** @param {string} kind */
  toggle(kind) {
    const onchange = () => {
      if (!this.hidden.delete(kind)) this.hidden.add(kind);
      void this.redraw();
    };
    return make("label", {}, [make("input", { type: "checkbox", checked: true, onchange }), ` ${kind}`]);
  }

  /** Draws at most once in each animation frame. */
  redraw() {
    this.drawing ??= new Promise(requestAnimationFrame).then(() => {
      this.drawing = undefined;
      this.draw();
    });
    return this.drawing;
  }

  draw(ratio = devicePixelRatio) {
    const { canvas, groups, header } = this;
    if (!header || canvas.clientHeight === 0) return;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * ratio));
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
    if (!this.painter) {
      const gl = canvas.getContext("webgl2", { alpha: false, preserveDrawingBuffer: true });
      if (!gl) return byId("hint").replaceChildren(make("span", { className: "fault" }, ["This browser lacks WebGL 2."]));
      this.painter = new Painter(gl);
      this.painter.load(this.numbers);
    }
    const shown = groups.filter(({ agent, drawn }) => drawn > 0 && !this.hidden.has(agent));
    const { box, radius, ground } = this.layOut(header);
    const batches = shown.map(({ first, drawn, width: cells, key }) => {
      const sides = ground.map(([least, greatest]) => (greatest - least) / (cells ?? 1));
      const cell = cells ? [ground[0][0], ground[1][0], box.low[2], ...sides] : undefined;
      return { first, count: drawn, palette: this.keys[key].palette, cell };
    });
    const [matrices, { labels }] = [this.camera.matrices(box, width / height), header];
    this.painter.paint(matrices, { batches, box, radius });
    drawAxes(this.lettering, matrices, { box, labels, isWhole: header.keys[0].isGrid && labels[0] === "column" }, ratio);
    canvas.dataset.drawn = `${header.step} ${header.keys[0].name}`;
  }

  /**
   * The spheres' radius, the box that holds them, and the ranges of x and y that grids cover on its floor.
   * @param {Header} header
   */
  layOut({ keys, extent, radius: given }) {
    if (keys[0].isGrid && extent) {
      const [x, y] = extent;
      return { box: { low: [x[0], y[0], 0], high: [x[1], y[1], 0] }, radius: 0, ground: extent };
    }
    const spans = this.low.map((least, axis) => (least <= this.high[axis] ? [least, this.high[axis]] : [0, 0]));
    const longest = Math.max(...(extent ?? spans).map(([least, greatest]) => greatest - least));
    const radius = 2 ** Number(byId("size").value) * (given ?? (this.spacing / 2 || longest / 48 || 1));
    const low = spans.map(([least], axis) => Math.min(least - radius, extent?.[axis]?.[0] ?? Infinity));
    const high = spans.map(([, greatest], axis) => Math.max(greatest + radius, extent?.[axis]?.[1] ?? -Infinity));
    // In perspective, the axes of a flat box measure the spheres only if they lie at the same depth.
    if (this.isFlat) low[2] = high[2] = 0;
    return { box: { low, high }, radius, ground: extent ?? [0, 1].map((axis) => [low[axis], high[axis]]) };
  }
}
