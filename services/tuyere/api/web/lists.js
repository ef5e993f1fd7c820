// Long lists: their common columns, their pages and their export.

import { csvTime, downloadCsv } from "./csv.js";
import { button, div, element, paragraph } from "./dom.js";
import { formatDateTime, formatNumber, toSeconds } from "./format.js";
import { runAction, showMessage } from "./forms.js";
import { t } from "./text.js";
import { csvRows } from "./widgets.js";

/** The furnace that an item names, or else the plant's zone and the bare id. */
export const furnaceOf = (item, { overview, zone }) =>
  overview.furnaces.find(({ id }) => id === item.furnace) ?? { name: item.furnace, time_zone: zone };

/** In a narrow table it breaks between the two, and not at a hyphen. */
const dayAndTime = (text) => [element("span", { className: "whole" }, text.slice(0, 10)), text.slice(10)];

export function timeColumn(header, name, context) {
  const zone = (item) => furnaceOf(item, context).time_zone;
  return {
    header,
    cell: (item) => (item[name] ? dayAndTime(formatDateTime(toSeconds(item[name]), zone(item))) : "–"),
    csv: (item) => csvTime(item[name], zone(item)),
  };
}

export const numberColumn = (header, value, shown = formatNumber) => ({
  header,
  className: "number",
  cell: (item) => (value(item) == null ? "–" : shown(value(item))),
  csv: value,
});

export const actionColumn = (cell) => ({
  header: element("span", { className: "unseen" }, t("Actions")),
  cell: (item) => div("tools actions", cell(item)),
  csv: null,
});

/** `gather` gives `{ items, more }`: the whole list, not only the page in view. */
export function csvButton(name, columns, gather) {
  async function save() {
    const { items, more } = await gather();
    downloadCsv(`tuyere-${name}.csv`, csvRows(columns, items));
    if (more)
      showMessage(
        t("The file is not complete"),
        paragraph(t("The list is too long, so the file holds only its newest rows.")),
      );
  }
  return button(t("Export CSV"), () => runAction(save), { className: "minor" });
}

/** The page's cursor is the parameter `name`, so Back returns to the page before. */
export function pager(name, next, { route }, setQuery) {
  const cursor = route.query.get(name);
  return (
    (cursor || next) &&
    div(
      "row pager",
      button(t("Newest"), () => setQuery({ [name]: null }), { disabled: !cursor }),
      button(t("Older"), () => setQuery({ [name]: next }), { disabled: !next }),
    )
  );
}
