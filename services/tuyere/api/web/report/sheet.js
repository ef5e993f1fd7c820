// Shows a sheet, which prints on A4, and exports it as CSV.
//
// A sheet is `{ title, span, caveats, sections, footer, fileName }`.
// A section is `{ title, columns, items, empty, note, tools, narrow }`. Narrow ones stand side by side. One that has
// `shown: { columns, items }` puts those on the screen, and its own in the file.

import { csvTime, downloadCsv } from "../csv.js";
import { div, element, paragraph } from "../dom.js";
import { formatDateMinute } from "../format.js";
import { t } from "../text.js";
import { csvRows, sourceBadge, table } from "../widgets.js";

export function sectionContent({ shown, empty = t("Nothing is recorded."), note, ...section }) {
  const { columns, items } = shown ?? section;
  return [table(columns, items, { empty }), paragraph(note, "note")];
}

export function sectionCsvRows({ title, columns, items, empty, note }) {
  const rows = items.length ? csvRows(columns, items) : [[empty ?? t("Nothing is recorded.")]];
  return [[], [title], ...rows, ...(note ? [[note]] : [])];
}

function sectionElement(section) {
  const { title, narrow, tools, className = "" } = section;
  const properties = { ariaLabel: title, className: `${className} ${narrow ? "narrow" : ""}`, dataset: { key: title } };
  return element(
    "section",
    properties,
    element("h3", {}, title, tools && div("tools", tools)),
    sectionContent(section),
  );
}

export function sheetContent({ title, span, caveats, sections, footer }, { furnace, zone }) {
  const [from, to] = [span.start, span.end].map((time) => formatDateMinute(time, zone));
  const header = [
    div("row", element("h2", {}, `${title} · ${furnace.name}`), sourceBadge(furnace)),
    paragraph(`${t("{from} to {to}", { from, to })} (${zone})`, "period"),
    caveats.map((text) => paragraph(text, "caveat")),
  ];
  return [element("header", {}, header), sections.map(sectionElement), element("footer", {}, footer)];
}

export function saveSheet({ title, span, caveats, sections, fileName }, { furnace, zone }) {
  const source = sourceBadge(furnace)?.textContent;
  const heading = [title, furnace.name, csvTime(span.start, zone), csvTime(span.end, zone), source, ...caveats];
  downloadCsv(`tuyere-${furnace.id}-${fileName}.csv`, [heading, ...sections.flatMap(sectionCsvRows)]);
}
