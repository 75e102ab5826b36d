// Writes the axes' ticks and labels over the agents, and makes a picture with a title and the keys.

import { roundTicks } from "../report/web/scales.js";
import { cssColour } from "../report/web/traces.js";

const EM = 13;
const INK = "#1c2128";

/** @param {HTMLCanvasElement} canvas @param {number} width @param {number} height @param {number} ratio Its pixels for one of the page's. */
function blank(canvas, width, height, ratio) {
  [canvas.width, canvas.height] = [width, height].map((side) => Math.round(side * ratio));
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(ratio, ratio);
  Object.assign(pen, { font: `${EM}px system-ui, sans-serif`, fillStyle: INK, strokeStyle: INK, textBaseline: "middle" });
  return pen;
}

/**
 * Labels x and y along the nearer edges of the box's floor, and z up its leftmost edge.
 * @param {HTMLCanvasElement} canvas
 * @param {{view: number[], projection: number[]}} matrices
 * @param {{box: import("./camera.js").Box, labels: string[], isWhole: boolean}} axes An axis without a label is left out.
 * @param {number} ratio
 */
export function drawAxes(canvas, { view, projection }, { box: { low, high }, labels, isWhole }, ratio) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const pen = blank(canvas, width, height, ratio);
  pen.textAlign = "center";
  /** @param {number[]} place */
  const spot = (place) => {
    const [x, y, z] = [0, 1, 2].map((row) => view[12 + row] + place.reduce((sum, at, axis) => sum + at * view[4 * axis + row], 0));
    return [(width / 2) * (1 - (projection[0] * x) / z), (height / 2) * (1 + (projection[5] * y) / z)];
  };
  const middle = low.map((least, axis) => (least + high[axis]) / 2);
  /** @param {number[]} place @param {number} axis @param {number} value */
  const moved = (place, axis, value) => spot(place.map((at, own) => (own === axis ? value : at)));
  const corners = [low[0], high[0]].flatMap((x) => [low[1], high[1]].map((y) => [x, y, low[2]]));
  labels.forEach((label, axis) => {
    /** How far down and to the left an edge lies. @param {number[]} corner */
    const rank = (corner) => {
      const [x, y] = moved(corner, axis, middle[axis]);
      return axis === 2 ? -x : y - x / 50;
    };
    const edge = corners.reduce((best, corner) => (rank(corner) > rank(best) ? corner : best));
    const [from, to, centre] = [low, high, middle].map((end) => moved(edge, axis, end[axis]));
    const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
    if (!label || !(length > 1.5 * EM)) return;
    const across = [(to[1] - from[1]) / length, (from[0] - to[0]) / length];
    const inner = spot([middle[0], middle[1], axis === 2 ? middle[2] : low[2]]);
    const [dx, dy] = across.map((part) => part * (Math.sign(across[0] * (centre[0] - inner[0]) + across[1] * (centre[1] - inner[1])) || 1));
    /** Writes text beyond a gap from the edge, and gives the depth that it takes. @param {string} text @param {number[]} at @param {number} gap */
    const write = (text, [x, y], gap) => {
      const depth = pen.measureText(text).width * Math.abs(dx) + EM * Math.abs(dy);
      pen.fillText(text, x + dx * (gap + depth / 2), y + dy * (gap + depth / 2));
      return depth;
    };
    let clearance = 0;
    pen.beginPath();
    for (const value of roundTicks(low[axis], high[axis], Math.min(Math.ceil(length / (4.5 * EM)), 200), Number(isWhole))) {
      const [x, y] = moved(edge, axis, value);
      pen.moveTo(x, y);
      pen.lineTo(x + 4 * dx, y + 4 * dy);
      clearance = Math.max(clearance, write(String(value).replace("-", "−"), [x, y], 7));
    }
    pen.stroke();
    write(label, centre, 13 + clearance);
  });
}

/**
 * The address of a PNG that has the title and the keys above the layers.
 * @param {string} title @param {import("./key.js").Key[]} keys @param {HTMLCanvasElement[]} layers
 */
export function picture(title, keys, layers) {
  const [{ clientWidth: width, clientHeight: height }, canvas] = [layers[0], document.createElement("canvas")];
  let pen = blank(canvas, 1, 1, 1);
  /** @type {{entry: import("./key.js").Entry, swatch: number, left: number, right: number}[][]} */
  const rows = [];
  for (const { shading: { label }, entries } of keys) {
    let right = Infinity;
    for (const entry of [...(label ? [{ text: `${label}:`, colours: [] }] : []), ...entries]) {
      const swatch = entry.colours.length > 1 ? 12 * EM : entry.colours.length * EM;
      const own = swatch + pen.measureText(entry.text).width + (swatch ? 1.4 : 0.5) * EM;
      if (right + own > width) {
        rows.push([]);
        right = 0;
      }
      rows.at(-1)?.push({ entry, swatch, left: right, right: (right += own) });
    }
  }
  const top = 1.7 * EM * (rows.length + 1.5);
  pen = blank(canvas, width, top + height, layers[0].width / width);
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, width + 1, top + 1);
  for (const layer of layers) pen.drawImage(layer, 0, top, width, height);
  pen.fillStyle = INK;
  pen.fillText(title, (width - pen.measureText(title).width) / 2, 1.5 * EM);
  rows.forEach((row, number) => {
    const [start, y] = [(width + EM - row[row.length - 1].right) / 2, 1.5 * EM + 1.7 * EM * (number + 1)];
    for (const { entry: { text, colours }, swatch, left } of row) {
      const ramp = pen.createLinearGradient(start + left, 0, start + left + swatch, 0);
      colours.forEach((colour, at) => ramp.addColorStop(at / (colours.length - 1 || 1), cssColour(colour)));
      pen.fillStyle = ramp;
      pen.fillRect(start + left, y - EM / 2, swatch, EM);
      pen.fillStyle = INK;
      pen.fillText(text, start + left + swatch + (swatch ? 0.4 * EM : 0), y);
    }
  });
  return canvas.toDataURL();
}
