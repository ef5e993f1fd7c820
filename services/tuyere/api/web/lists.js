// Common columns, paging and CSV export for tables. `table` in widgets.js says what a column is.

import { csvTime, downloadCsv } from "./csv.js";
import { button, div, inline, paragraph } from "./dom.js";
import { formatDateTime, formatNumber, toSeconds } from "./format.js";
import { runAction, showMessage } from "./forms.js";
import { furnaceOf } from "./furnace-state.js";
import { t } from "./text.js";
import { csvRows } from "./widgets.js";

export const furnaceColumn = (context) => ({ header: t("Furnace"), cell: (item) => furnaceOf(item, context).name });

export const textColumn = (header, field, className = "") => ({ header, cell: (item) => item[field], className });

/** A column for free text, which may be long and have line breaks. */
export const proseColumn = (header, field) => textColumn(header, field, "prose");

export function timeColumn(header, field, context) {
  const zone = (item) => furnaceOf(item, context).time_zone;
  function cell(item) {
    if (!item[field]) return "–";
    const text = formatDateTime(toSeconds(item[field]), zone(item));
    // A narrow table may break the line after the date, but not at a hyphen inside it.
    return [inline("nowrap", text.slice(0, 10)), text.slice(10)];
  }
  return { header, cell, csv: (item) => csvTime(item[field], zone(item)) };
}

export const numberColumn = (header, value, format = formatNumber) => ({
  header,
  className: "number",
  cell: (item) => (value(item) == null ? "–" : format(value(item))),
  csv: value,
});

export const actionColumn = (cell) => ({
  header: inline("visually-hidden", t("Actions")),
  cell: (item) => div("tools actions", cell(item)),
  csv: null,
});

/** `source` is the items. For a paged list, it is a function that fetches them all and returns `{ items, more }`. */
export function csvButton(name, columns, source) {
  async function save() {
    const { items, more } = Array.isArray(source) ? { items: source } : await source();
    downloadCsv(`tuyere-${name}.csv`, csvRows(columns, items));
    const warning = t("The list is too long, so the file holds only its newest rows.");
    if (more) showMessage(t("The file is not complete"), paragraph(warning));
  }
  return button(t("Export CSV"), () => runAction(save), { className: "minor" });
}

/** The cursor is kept in the URL's parameter `name`, so the browser's Back button returns to the previous page. */
export function pager(name, next, { route }, setQuery) {
  const cursor = route.query.get(name);
  if (!cursor && !next) return null;
  return div(
    "row pager",
    button(t("Newest"), () => setQuery({ [name]: null }), { disabled: !cursor }),
    button(t("Older"), () => setQuery({ [name]: next }), { disabled: !next }),
  );
}
