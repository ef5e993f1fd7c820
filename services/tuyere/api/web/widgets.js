// The parts that pages are made of. Their looks are in base.css.

import { div, element, paragraph } from "./dom.js";
import { t } from "./text.js";

/** A titled panel. `note` stands beside the title, and `tools` at the far end. */
export function panel({ title, note, tools, className = "" }, ...children) {
  return element(
    "section",
    { className: `panel ${className}`, ariaLabel: title, dataset: { key: title } },
    element("header", {}, element("h2", {}, title), paragraph(note, "note"), tools && div("tools", tools)),
    children,
  );
}

/**
 * A column is `{ head, cell(item), className, plain(item) }`; `plain` is for CSV, where it differs from `cell`.
 * `row(item)` gives a row's properties. Without items, `empty` is said instead.
 */
export function table(columns, items, { empty, row = () => ({}) } = {}) {
  if (!items.length) return paragraph(empty, "empty");
  const shown = columns.filter(({ cell }) => cell);
  const headers = shown.map(({ header, className = "" }) => element("th", { scope: "col", className }, header));
  const cells = (item) => shown.map(({ cell, className = "" }) => element("td", { className }, cell(item)));
  const body = element(
    "tbody",
    {},
    items.map((item) => element("tr", row(item), cells(item))),
  );
  return div("scroller", element("table", {}, element("thead", {}, element("tr", {}, headers)), body));
}

/** The same table as rows for `download`. */
export function csvRows(columns, items) {
  const written = columns.filter(({ csv }) => csv !== null);
  return [
    written.map(({ header }) => header),
    ...items.map((item) => written.map(({ cell, csv = cell }) => csv(item))),
  ];
}

/** Each is `[name, value]`. One without a value is left out. */
export const factList = (...pairs) =>
  element(
    "dl",
    { className: "facts" },
    pairs.map(([name, value]) => value && div("", element("dt", {}, name), element("dd", {}, value))),
  );

/** A word on a coloured ground. The tones are alarm, amber, blind, firm and quiet; any other is grey. */
export const chip = (text, tone = "") => element("span", { className: `chip ${tone}` }, text);

export function gradeChip(grade) {
  const [sign, tone] = { POOR: ["▽ ", "amber"], WARNING: ["▼ ", "alarm"] }[grade] ?? ["", ""];
  return chip(sign + gradeName(grade), tone);
}

export const gradeName = (grade) =>
  ({ GOOD: t("GOOD"), NORMAL: t("NORMAL"), POOR: t("POOR"), WARNING: t("WARNING") })[grade];

export const field = (label, control, hint) =>
  element("label", { className: "field" }, element("span", {}, label), control, hint && element("small", {}, hint));

/** `options` are `[value, text]` pairs. */
export const select = (properties, options, chosen) =>
  element(
    "select",
    properties,
    options.map(([value, text]) => element("option", { value, defaultSelected: value === chosen }, text)),
  );
