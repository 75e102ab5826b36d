// The key of one colouring: categories, a colour for each of a few whole numbers, or a ramp.

import { make } from "../report/web/dom.js";
import { cssColour } from "../report/web/traces.js";

/**
 * @typedef {{index: number, label: string, colour: number[]}} Category
 * @typedef {{name: string, label: string, isGrid: boolean, isWhole: boolean, variables: string[], limits: (number | null)[],
 *   ramp: number[][], colours: number[][], categories: Category[] | null}} Shading As `scene.rs` describes it.
 * @typedef {{text: string, colours: number[][]}} Entry A text after nothing, after a swatch, or after a ramp of colours.
 */

/** A grid's 0, where its few values have no names. `src/report/plot/tissue/key.rs` has the same colour. */
const EMPTY_CELL = [236, 239, 243];

export class Key {
  /** @param {Shading} shading */
  constructor(shading) {
    this.shading = shading;
    /** The least and the greatest value that this run has shown, and its categories so far. */
    this.least = Infinity;
    this.greatest = -Infinity;
    /** @type {Category[]} */
    this.categories = [];
  }

  /** Takes the shading of a later frame. @param {Shading} shading */
  update(shading) {
    this.shading = shading;
    for (const category of shading.categories ?? []) this.categories[category.index] = category;
  }

  /** @returns {import("./painter.js").Palette} */
  get palette() {
    const { isGrid, isWhole, limits, ramp, colours, categories } = this.shading;
    const [least, greatest] = this.least <= this.greatest ? [this.least, this.greatest] : [0, 0];
    const first = Math.min(least, 0);
    if (categories) return { kind: "packed", colours, least, greatest };
    if (!isWhole || greatest - first >= colours.length || limits.some((limit) => limit !== null)) {
      return { kind: "ramp", colours: ramp, least: limits[0] ?? least, greatest: limits[1] ?? greatest };
    }
    const own = isGrid && first === 0 ? [EMPTY_CELL, ...colours.slice(0, -1)] : colours;
    return { kind: "indexed", colours: own, least: first, greatest };
  }

  /** @returns {Entry[]} */
  get entries() {
    const { kind, colours, least, greatest } = this.palette;
    if (kind === "packed") return this.categories.flatMap(({ label, colour }) => [{ text: label, colours: [colour] }]);
    if (kind === "indexed") return colours.slice(0, greatest - least + 1).map((one, at) => ({ text: String(least + at), colours: [one] }));
    return [least, greatest].map((value, end) => ({ text: String(Number(value.toPrecision(4))), colours: end ? colours : [] }));
  }

  /** The key as elements of the page. */
  get elements() {
    const entry = (/** @type {Entry} */ { text, colours }) => {
      const [swatch, stops] = [make("i", { className: colours.length > 1 ? "ramp" : "" }), colours.map((one) => cssColour(one)).join()];
      swatch.style.background = colours.length > 1 ? `linear-gradient(to right, ${stops})` : stops;
      return make("span", {}, colours.length > 0 ? [swatch, text] : [text]);
    };
    const { label } = this.shading;
    return [...(label ? [make("strong", {}, [label])] : []), ...this.entries.map(entry)];
  }
}
