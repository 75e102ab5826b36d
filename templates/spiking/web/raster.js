// The picture of which neurons spike at which step.

/** Beyond these, neighbouring neurons share a line, and the oldest steps scroll out. */
const MOST_LINES = 256;
const MOST_STEPS = 400;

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
    const { canvas, columns, lines } = this;
    const [left, foot, type] = [110, 22, 12];
    const height = Math.max(2, Math.min(20, Math.floor(512 / lines)));
    const [across, down] = [Math.max(canvas.clientWidth, 2 * left), lines * height + foot];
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
    const [first, stride] = [this.steps - columns.length + 1, Math.ceil(48 / width)];
    pen.fillText("step", 0, down - foot / 2);
    for (let place = 0; place < columns.length; place += stride) pen.fillText(`${first + place}`, left + place * width, down - foot / 2);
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
