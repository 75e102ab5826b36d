// Keeps the ranges that the user has zoomed to, through new data, other series and panels, and a change of scale.

/** @typedef {Record<string, import("./scales.js").AxisView>} Axes By their keys in plotly.js's layout, such as `xaxis`. */

export class Zoom {
  /** The ranges in the units of the data, by the direction and the label of their axis. @type {Map<string, number[]>} */
  #ranges = new Map();
  /** @type {Axes} */
  #axes = {};
  #revision = 0;

  /** @param {string} key */
  #name(key) {
    return `${key[0]} ${this.#axes[key].axis.label}`;
  }

  /** The layouts of the axes that are about to be drawn. @param {Axes} axes */
  layout(axes) {
    this.#axes = axes;
    // With a new `uirevision`, plotly.js takes these ranges in place of those that it remembers.
    const uirevision = ++this.#revision;
    return Object.fromEntries(Object.keys(axes).map((key) => [key, { ...axes[key].layout(this.#ranges.get(this.#name(key))), uirevision }]));
  }

  /**
   * Takes in a `plotly_relayout` event, and returns whether it has changed a range.
   * @param {object} changes
   * @param {Record<string, {range: number[], autorange: boolean}>} layout The plot's layout after the changes.
   */
  note(changes, layout) {
    const moved = Object.keys(this.#axes).filter((key) => Object.keys(changes).some((name) => name.startsWith(`${key}.`)));
    for (const key of moved) {
      const [{ range, autorange }, { log }] = [layout[key], this.#axes[key].axis];
      if (autorange) this.#ranges.delete(this.#name(key));
      else this.#ranges.set(this.#name(key), range.map((end) => (log ? 10 ** end : end)));
    }
    return moved.length > 0;
  }
}
