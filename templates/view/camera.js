// A camera that orbits a box, with z upwards.

/** @typedef {{low: number[], high: number[]}} Box */

/** The tangent of half the angle of view, along the canvas's shorter side. */
const TAN_HALF_FOV = 0.25;
/** The pixels that an axis's ticks and label take beside the box. */
const LABEL_ROOM = 50;

/** @param {number[]} a @param {number[]} b */
const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];

export class Camera {
  /** @param {HTMLCanvasElement} canvas @param {() => void} onMove */
  constructor(canvas, onMove) {
    this.canvas = canvas;
    this.yaw = this.pitch = 0;
    this.zoom = 1;
    /** The pan to the right and upwards, in radii of the box's bounding sphere. */
    this.shift = [0, 0];
    canvas.oncontextmenu = (event) => event.preventDefault();
    let [x, y] = [0, 0];
    canvas.onpointerdown = (event) => {
      [x, y] = [event.clientX, event.clientY];
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => {
      if (!canvas.hasPointerCapture(event.pointerId)) return;
      const [dx, dy] = [event.clientX - x, event.clientY - y].map((pixels) => pixels / canvas.clientHeight);
      [x, y] = [event.clientX, event.clientY];
      if (event.shiftKey || event.buttons > 1) {
        this.shift = [this.shift[0] + (2 * dx) / this.zoom, this.shift[1] - (2 * dy) / this.zoom];
      } else {
        this.yaw -= 4 * dx;
        this.pitch = Math.max(-Math.PI / 2, Math.min(Math.PI / 2, this.pitch + 4 * dy));
      }
      onMove();
    };
    const scroll = (/** @type {WheelEvent} */ event) => {
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode === 0 ? 1 : 30);
      this.zoom = Math.max(0.1, Math.min(1000, this.zoom * Math.exp(-pixels / 600)));
      onMove();
    };
    canvas.addEventListener("wheel", scroll, { passive: false });
  }

  /** A flat world is seen from above. @param {boolean} isFlat @param {number[]} angles The yaw and the pitch otherwise. */
  reset(isFlat, angles) {
    [this.yaw, this.pitch] = isFlat ? [0, Math.PI / 2] : angles;
    [this.zoom, this.shift] = [1, [0, 0]];
  }

  /**
   * `view` maps world to eye coordinates, in radii of the box's bounding sphere, and `projection` maps those to clip space.
   * @param {Box} box @param {number} aspect
   */
  matrices({ low, high }, aspect) {
    const [sinYaw, cosYaw, sin, cos] = [Math.sin(this.yaw), Math.cos(this.yaw), Math.sin(this.pitch), Math.cos(this.pitch)];
    const axes = [[cosYaw, sinYaw, 0], [-sinYaw * sin, cosYaw * sin, cos], [sinYaw * cos, -cosYaw * cos, sin]];
    const centre = low.map((least, axis) => (least + high[axis]) / 2);
    const sides = low.map((least, axis) => high[axis] - least);
    const scale = 2 / (Math.hypot(...sides) || 1);
    // Zoom in on a flat box, which fills less of its bounding sphere. Some room is left for the labels of the axes.
    const flatness = (1 - Math.min(...sides) / (Math.max(...sides) || 1)) ** 2;
    const fill = Math.min(0.92 + 0.28 * flatness, Math.SQRT2 * (1 - (2 * LABEL_ROOM) / this.canvas.clientHeight));
    const distance = 1.04 / TAN_HALF_FOV;
    const place = [...this.shift, -distance].map((offset, row) => offset - scale * dot(axes[row], centre));
    const view = [...[0, 1, 2].flatMap((column) => [...axes.map((axis) => scale * axis[column]), 0]), ...place, 1];
    const [near, far, focus] = [0.2, 3 * distance, (this.zoom * fill * Math.min(1, aspect)) / TAN_HALF_FOV];
    const depth = [(near + far) / (near - far), (2 * near * far) / (near - far)];
    const projection = [focus / aspect, 0, 0, 0, 0, focus, 0, 0, 0, 0, depth[0], -1, 0, 0, depth[1], 0];
    return { view, projection, scale };
  }
}
