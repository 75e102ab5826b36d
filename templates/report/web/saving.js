// Saves a plot as a picture that can stand alone: with a title, a legend and its notes.

import { make } from "./dom.js";
import { cssColour } from "./traces.js";

/**
 * @typedef {{name: string, colour: number[], dashes: string, hasLine: boolean, hasDot: boolean}} LegendEntry
 * @typedef {{plot: string, width: number, height: number, title: string, subject: string, legend: LegendEntry[], notes: string[]}} Parts
 *   `plot` is the SVG that plotly.js has drawn, at that width and height.
 */

const SAVED = {
  font: "Helvetica, Arial, sans-serif",
  /** In pixels: the margin, the height of a line of text, and the length of a legend's sample line. */
  margin: 16,
  line: 18,
  sample: 26,
  /** A PNG has this many pixels for one of the page's, so that it can be printed. */
  ratio: 3,
  /** A PNG's greatest height, which every browser's canvas can have. */
  maxPixels: 8192,
  /** @type {Record<string, string>} */
  dashes: { solid: "none", dash: "7 4", dot: "2 3" },
};

/**
 * A file's name without its extension. It begins with the name of `subject`, a page's heading, and goes on with the words.
 * @param {string} subject @param {string[]} words
 */
export function fileName(subject, ...words) {
  const path = subject.replace(/^Fit of |(\.\w+)?(\.gz)?$/g, "").split(/[/\\]/).filter((part) => /[^.]/.test(part));
  // Many models have one of these names, and their folder tells them apart.
  if (path.length > 1 && /^(XMLModelFile|problem|model)$/.test(path[path.length - 1])) path.pop();
  const parts = [path.at(-1), ...words].join(" ").match(/[\p{L}\p{N}_]+(\.\d+)?/gu) ?? ["figure"];
  return [...parts.join("-")].slice(0, 80).join("");
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
function svgElement(tag, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** The whole picture as SVG, and its height. @param {Parts} parts */
function composePicture({ plot, width, height, title, subject, legend, notes }) {
  const { font, margin, line, sample } = SAVED;
  const [pen, room] = [/** @type {CanvasRenderingContext2D} */ (make("canvas").getContext("2d")), width - margin];
  /** @type {Element[]} */
  const shapes = [];
  let bottom = margin / 2;
  /** @param {string} text @param {number} x @param {number} y @param {number} size */
  const write = (text, x, y, size, style = {}) =>
    // XML forbids control characters.
    shapes.push(svgElement("text", { x, y, "font-size": size, ...style }, [text.replace(/[\p{Cc}\p{Cs}\uFFFE\uFFFF]/gu, " ")]));
  /** Writes text below all else, in as many lines as it takes. @param {string} text @param {number} size */
  const paragraph = (text, size, { weight = "normal", fill = "#59636e" } = {}) => {
    pen.font = `${weight} ${size}px ${font}`;
    /** @type {string[]} */
    const lines = [];
    for (const word of text.split(" ").filter(Boolean)) {
      const fits = lines.length > 0 && pen.measureText(`${lines.at(-1)} ${word}`).width <= room;
      lines.push(fits ? `${lines.pop()} ${word}` : word);
    }
    for (const own of lines) write(own, margin, (bottom += 1.35 * size), size, { fill, "font-weight": weight });
  };

  paragraph(title, 16, { weight: "bold", fill: "#1c2128" });
  paragraph(subject, 13);
  const drawn = new DOMParser().parseFromString(plot, "image/svg+xml").documentElement;
  shapes.push(svgElement("g", { transform: `translate(${margin / 2} ${Math.ceil(bottom) + 4})` }, [...drawn.childNodes]));
  bottom += height + 4;

  pen.font = `13px ${font}`;
  const cell = legend.reduce((widest, { name }) => Math.max(widest, pen.measureText(name).width), 0) + sample + 1.5 * margin;
  const columns = Math.max(Math.floor(room / cell), 1);
  legend.forEach(({ name, colour, dashes, hasLine, hasDot }, at) => {
    const [x, y, ink] = [margin + (at % columns) * cell, bottom + (Math.floor(at / columns) + 0.7) * line, cssColour(colour)];
    if (hasLine) shapes.push(svgElement("path", { d: `M${x} ${y}h${sample}`, stroke: ink, "stroke-width": 2.5, "stroke-dasharray": SAVED.dashes[dashes] }));
    if (hasDot) shapes.push(svgElement("circle", { cx: x + sample / 2, cy: y, r: 4, fill: ink }));
    write(name, x + sample + 6, y + 4.5, 13, { class: "legend" });
  });
  bottom += Math.ceil(legend.length / columns) * line + 4;
  paragraph(notes.join(" "), 12);

  const size = { width: width + margin, height: Math.ceil(bottom + margin) };
  const style = { viewBox: `0 0 ${size.width} ${size.height}`, "font-family": font, fill: "#1c2128" };
  const svg = svgElement("svg", { ...size, ...style }, [svgElement("rect", { ...size, fill: "#fff" }), ...shapes]);
  return { ...size, text: new XMLSerializer().serializeToString(svg) };
}

/** @param {{width: number, height: number, text: string}} svg @returns {Promise<Blob | null>} */
async function asPng({ width, height, text }) {
  const image = make("img", { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const ratio = Math.min(SAVED.ratio, SAVED.maxPixels / height);
  const canvas = make("canvas", { width: Math.round(width * ratio), height: Math.round(height * ratio) });
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return new Promise((give) => canvas.toBlob(give));
}

/** Has the browser download the picture. @param {Parts} parts @param {string} name @param {"svg" | "png"} format */
export async function savePicture(parts, name, format) {
  const svg = composePicture(parts);
  const file = format === "png" ? await asPng(svg) : new Blob([svg.text], { type: "image/svg+xml" });
  if (!file) throw new Error("The browser cannot make a PNG of this size.");
  const href = URL.createObjectURL(file);
  make("a", { href, download: `${name}.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
