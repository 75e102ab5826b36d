// Fills the report from the JSON that is embedded in the page.

import { make } from "./dom.js";
import { drawFigures } from "./figures.js";
import { highlight } from "./highlight.js";
import { drawFit } from "./tiles.js";

/**
 * @typedef {object} Report
 * @property {string} title
 * @property {string} about
 * @property {string[]} command
 * @property {string[]} warnings
 * @property {[string, [string, string][]][]} facts
 * @property {import("./figures.js").Figure[]} figures
 * @property {import("./tiles.js").Fit} [fit]
 * @property {{path: string, text: string, cut: number}[]} sources
 */

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Report} */
const report = JSON.parse(byId("report").textContent ?? "");

document.title = `${report.title} · Cytoforge`;
byId("title").textContent = report.title;
byId("about").textContent = report.about;
byId("command").append(...report.command.flatMap((word) => [make("span", {}, [word]), " "]));
byId("command").hidden = report.command.length === 0;
byId("warnings").append(...report.warnings.map((warning) => make("p", { className: "card" }, [warning])));
for (const [heading, facts] of report.facts) {
  const rows = facts.map(([name, value]) => make("tr", {}, [make("th", {}, [name]), make("td", {}, [value])]));
  byId("facts").append(make("section", { className: "card" }, [make("h2", {}, [heading]), make("table", {}, rows)]));
}

const file = /** @type {HTMLSelectElement} */ (byId("file"));
function showSource() {
  const { text, cut } = report.sources[file.selectedIndex];
  byId("source").replaceChildren(highlight(text));
  byId("source").scrollTop = 0;
  byId("cut").textContent = cut > 0 ? `${cut} more lines are left out. \`cytoforge generate\` writes them all.` : "";
}
if (report.sources.length > 0) {
  file.append(...report.sources.map(({ path }) => make("option", {}, [path])));
  file.onchange = showSource;
  byId("program").hidden = false;
  showSource();
}

try {
  await (report.fit ? drawFit(byId("figures"), report.fit) : drawFigures(byId("figures"), report.figures));
} finally {
  document.body.ariaBusy = "false";
}
