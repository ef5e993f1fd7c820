// The chart of one tag. Lab results and charges are drawn as dots, because nothing is known between them.

import { formatCoverage, invalidValuesText } from "../coverage.js";
import { button, element, inline, paragraph } from "../dom.js";
import { formatDuration, formatNumber, formatRange, formatTime, toSeconds, withUnit } from "../format.js";
import { sum } from "../math.js";
import { t } from "../text.js";
import { shadeAlarms } from "./alarms.js";
import { readoutRow, readoutTime, swatch } from "./legend.js";
import { createPlot } from "./plot.js";
import { clampToSpan, nearestRow, withGaps } from "./rows.js";
import { bandBetween, bandEdge, fittedRange, lineSeries, paintLoneBands } from "./series.js";

const formatValue = (value) => formatNumber(value, 5);

/**
 * Draws a response of /trend, and the view's `reference`, `{ name, value, band }`, if it has one.
 * `remove` adds a button that calls it. `bare` leaves out the readout. `under(painter)` replaces the alarm shading.
 * `kind` marks the takeovers of that kind of model.
 */
export function createTrendChart(parent, group, tag, { colour = "ink", remove, bare, axes, under, kind } = {}) {
  function header({ response, view }) {
    const name = view.label(tag);
    const mark = swatch(response.max_gap_s === null ? "dot" : "line", colour);
    const removeButton =
      remove && button("×", remove, { ariaLabel: t("Remove {name}", { name }), className: "remove" });
    return element("header", {}, element("h3", { className: "name", title: name }, mark, name), removeButton);
  }

  return createPlot(parent, group, {
    axes,
    kind,
    range,
    prepare: (response, view) => prepare(tag, response, view),
    readout: bare ? null : (cursor, shown) => [header(shown), readout(tag, cursor, shown)],
    series: [bandEdge(), bandEdge(), lineSeries(colour)],
    bands: [bandBetween(1, 2, colour)],
    under: under ?? ((painter, { view }) => paintBackground(painter, view, tag)),
    over(painter, { rows, invalid, response }) {
      paintLoneBands(painter, rows, 1, colour);
      // Invalid values would ruin the scale, so their steps are only marked along the bottom.
      for (const [time] of invalid) painter.bottomStrip(time - response.step_s, time, "muted");
    },
  });
}

function prepare(tag, { points = [], invalid = [], step_s, max_gap_s }, view) {
  const validRows = points.map(({ time, low, high, mean }) => [toSeconds(time), low, high, mean]);
  const invalidRows = invalid.map(({ time, low, high, readings }) => [toSeconds(time), low, high, readings]);
  // A reading that stays valid for longer than its step leaves no gap after it.
  const beyondStep = points.map(({ covered_s }) => Math.max(0, covered_s - step_s));
  const rows = clampToSpan(withGaps(validRows, max_gap_s ?? 0, beyondStep), view.span);
  const empty = invalid.length ? t("No valid values in this period") : t("No values in this period");
  const texts = rows.length ? { summary: summary(tag, validRows, view) } : { empty };
  return { rows, invalid: clampToSpan(invalidRows, view.span), ...texts };
}

function range(low, high, { view }) {
  if (!view?.reference || low === null) return fittedRange(low, high);
  const { value, band } = view.reference;
  return fittedRange(Math.min(low, value, ...band), Math.max(high, value, ...band));
}

function paintBackground(painter, view, tag) {
  shadeAlarms(painter, view, tag);
  if (!view.reference) return;
  const [low, high] = view.reference.band;
  if (low < high) painter.block(view.span.start, view.span.end, "series-1", { low, high, opacity: 0.2 });
  painter.horizontalLine(view.reference.value, "series-1");
}

function readout(tag, cursor, { rows, invalid, response, view }) {
  const { max_gap_s, step_s, coverage } = response;
  const maxDistance = Math.max(max_gap_s / 2 || 0, (view.span.end - view.span.start) / (max_gap_s ? 200 : 20));
  const [time, low, high, mean] = (cursor === null ? rows.at(-1) : nearestRow(rows, cursor, maxDistance)) ?? [];
  const leftOut = cursor === null ? invalid : [nearestRow(invalid, cursor, maxDistance)].filter(Boolean);
  const count = sum(leftOut.map(([, , , readings]) => readings));
  const notes = [
    low < high &&
      t("{range} in {length}", { range: formatRange(low, high, formatValue), length: formatDuration(step_s) }),
    cursor === null && coverage != null && t("Coverage {share}", { share: formatCoverage(coverage) }),
    count > 0 && t("Invalid: {values}", { values: invalidValuesText(count, ...extremes(leftOut)) }),
  ];
  return [
    paragraph([time ? formatValue(mean) : "–", " ", inline("note", view.unit(tag))], "value"),
    time && readoutTime(formatTime(time, view.furnace), cursor),
    view.reference && readoutRow(view.reference.name, formatNumber(view.reference.value), "line", "series-1"),
    notes.map((text) => paragraph(text, "note")),
  ];
}

const extremes = (rows) => [Math.min(...rows.map(([, low]) => low)), Math.max(...rows.map(([, , high]) => high))];

function summary(tag, rows, { label, unit }) {
  const values = [...extremes(rows), rows.at(-1)[3]];
  const [low, high, last] = values.map((value) => withUnit(formatValue(value), unit(tag)));
  return t("{name}: lowest {low}, highest {high}, last {last}", { name: label(tag), low, high, last });
}
