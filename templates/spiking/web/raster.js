// The picture of which neurons spike at which step.

/** Beyond these, neighbouring neurons share a line, and the oldest steps scroll out. */
const MOST_LINES = 256;
const MOST_STEPS = 400;
/** The height of the axis of steps, in pixels. */
const FOOT = 22;

export class Raster {
  /**
   * @param {HTMLCanvasElement} canvas
   * @param {string[]} names
   * @param {number[]} outputs
   */
  constructor(canvas, names, outputs) {
    this.canvas = canvas;
    this.names = names;
    this.outputs = new Set(outputs);
    this.share = Math.ceil(names.length / MOST_LINES);
    this.lines = Math.ceil(names.length / this.share);
    /** @type {Uint8Array[]} For each step and line: 1 if a neuron sends, 2 if an output receives. */
    this.columns = [];
    this.steps = 0;
    this.lineHeight = Math.max(2, Math.min(20, Math.floor(512 / this.lines)));
    canvas.style.height = `${this.lines * this.lineHeight + FOOT}px`;
    // A canvas keeps its pixels, so it must be drawn again for a new width or colour of text.
    new ResizeObserver(() => this.draw()).observe(canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  clear() {
    [this.columns, this.steps] = [[], 0];
  }

  /** @param {Uint32Array[]} rows What each neuron sent or received, for each new step. */
  add(rows) {
    for (const row of rows) {
      const column = new Uint8Array(this.lines);
      row.forEach((spikes, neuron) => {
        if (spikes) column[Math.floor(neuron / this.share)] |= this.outputs.has(neuron) ? 2 : 1;
      });
      this.columns.push(column);
    }
    this.steps += rows.length;
    this.columns = this.columns.slice(-MOST_STEPS);
    this.draw();
  }

  draw() {
    const { canvas, columns, lines, lineHeight: height } = this;
    const [left, type] = [110, 12];
    const [across, down] = [Math.max(canvas.clientWidth, 2 * left), lines * height + FOOT];
    const width = (across - left) / Math.max(columns.length, 24);
    canvas.width = across * devicePixelRatio;
    canvas.height = down * devicePixelRatio;
    const pen = canvas.getContext("2d");
    if (!pen) return;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `${type}px system-ui, sans-serif`;
    pen.textBaseline = "middle";
    pen.fillStyle = getComputedStyle(canvas).color;
    for (let line = 0; line < lines; line += Math.ceil((type + 2) / height)) {
      pen.fillText(this.names[line * this.share], 0, line * height + Math.max(height, type) / 2, left - 8);
    }
    const first = this.steps - columns.length + 1;
    const stride = [1, 2, 5, 10, 20, 50, 100].find((steps) => steps * width >= 48) ?? 200;
    pen.fillText("step", 0, down - FOOT / 2);
    for (let step = Math.ceil(first / stride) * stride; step <= this.steps; step += stride) {
      const [centre, length] = [left + (step - first + 0.4) * width, pen.measureText(`${step}`).width];
      pen.fillRect(centre - 0.5, down - FOOT, 1, 3);
      pen.fillText(`${step}`, Math.min(centre - length / 2, across - length), down - FOOT / 2);
    }
    pen.fillStyle = "#8882";
    pen.fillRect(left, 0, across - left, lines * height);
    columns.forEach((column, place) => {
      column.forEach((mark, line) => {
        if (!mark) return;
        pen.fillStyle = mark & 2 ? "#e8590c" : "#1c7ed6";
        pen.fillRect(left + place * width, line * height, width * 0.8, height * 0.8);
      });
    });
  }
}
