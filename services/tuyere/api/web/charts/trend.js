// One tag over the span. Lab results and charges are dots, since nothing is known between them.

import { formatCoverage, invalidValuesText } from "../coverage.js";
import { button, element, paragraph } from "../dom.js";
import { formatDuration, formatNumber, formatTime, toSeconds } from "../format.js";
import { t } from "../text.js";
import { shadeAlarms } from "./alarms.js";
import { readoutRow, swatch } from "./legend.js";
import { createPlot } from "./plot.js";
import {
  bandBetween,
  bandEdge,
  clampToSpan,
  fittedScale,
  hasValues,
  lineSeries,
  nearestRow,
  paintLoneBands,
  withGaps,
} from "./series.js";

/**
 * It draws an answer of /trend. With `remove` it has a button for that. A `bare` one has no readout.
 * `under(brush)` paints its ground, in place of the view's alarms. A view's `reference`, `{ name, value, band }`, is
 * drawn across it.
 */
export function createTrendChart(parent, group, tag, { colour = "ink", remove, bare, axes, under } = {}) {
  let rows = [];
  let invalid = [];
  let view;
  let response;

  const amount = (value) => `${formatNumber(value, 5)} ${view.unit(tag)}`.trim();
  const range = (low, high) => t("{low} to {high}", { low: formatNumber(low, 5), high: formatNumber(high, 5) });

  /** A value always comes with its time, and the last one says so, lest it be taken for the present. */
  function read(at) {
    const reach = Math.max(
      response.max_gap_s / 2 || 0,
      (view.span.end - view.span.start) / (response.max_gap_s ? 200 : 20),
    );
    const [time, low, high, mean] = (at === null ? rows.at(-1) : nearestRow(rows, at, reach)) ?? [];
    const leftOut = at === null ? invalid : [nearestRow(invalid, at, reach)].filter(Boolean);
    const label = view.label(tag);
    const when = time && formatTime(time, view.furnace);
    return [
      element(
        "header",
        {},
        element(
          "h3",
          { className: "name", title: label },
          swatch(response.max_gap_s === null ? "dot" : "line", colour),
          label,
        ),
        remove && button("×", remove, { ariaLabel: t("Remove {name}", { name: label }), className: "remove" }),
      ),
      element(
        "p",
        { className: "value" },
        time ? formatNumber(mean, 5) : "–",
        " ",
        element("span", { className: "note" }, view.unit(tag)),
      ),
      paragraph(time && (at === null ? t("Last, at {time}", { time: when }) : when), "note"),
      view.reference && readoutRow(view.reference.name, formatNumber(view.reference.value), "line", "series-1"),
      low < high &&
        paragraph(
          t("{range} in {length}", { range: range(low, high), length: formatDuration(response.step_s) }),
          "note",
        ),
      at === null &&
        response.coverage != null &&
        paragraph(t("Covers {share}", { share: formatCoverage(response.coverage) }), "note"),
      leftOut.length > 0 && paragraph(t("Invalid: {values}", { values: together(leftOut) }), "note"),
    ];
  }

  /** Invalid values would ruin the scale, so their steps are marked along the foot of the chart. */
  function paintOver(painter) {
    paintLoneBands(painter, rows, 1, colour);
    for (const [time] of invalid) painter.bottomStrip(time - response.step_s, time, "muted");
  }

  function paintUnder(painter) {
    shadeAlarms(painter, view);
    if (!view.reference) return;
    const { value, band } = view.reference;
    const [low, high] = band;
    if (low < high) painter.block(view.span.start, view.span.end, "series-1", { low, high, opacity: 0.2 });
    painter.level(value, "series-1");
  }

  function scale(plot, low, high) {
    if (!view?.reference || low === null) return fittedScale.range(plot, low, high);
    const { value, band } = view.reference;
    return fittedScale.range(plot, Math.min(low, value, ...band), Math.max(high, value, ...band));
  }

  const plot = createPlot(parent, group, {
    axes,
    y: { range: scale },
    read: bare ? null : read,
    series: [bandEdge(), bandEdge(), lineSeries(colour)],
    bands: [bandBetween(1, 2, colour)],
    under: under ?? paintUnder,
    over: paintOver,
  });

  function summary() {
    const filled = rows.filter(hasValues);
    const low = Math.min(...filled.map((row) => row[1]));
    const high = Math.max(...filled.map((row) => row[2]));
    return t("{name}: lowest {low}, highest {high}, last {last}", {
      name: view.label(tag),
      low: amount(low),
      high: amount(high),
      last: amount(rows.at(-1)[3]),
    });
  }

  function draw(...drawn) {
    [response, view] = drawn;
    const points = (response.points ?? []).map(({ time, low, high, mean }) => [toSeconds(time), low, high, mean]);
    // A reading that stands for longer than its step leaves no gap after it.
    const beyondStep = (response.points ?? []).map(({ covered_s }) => Math.max(0, covered_s - response.step_s));
    rows = clampToSpan(withGaps(points, response.max_gap_s ?? 0, beyondStep), view.span);
    const impossible = (response.invalid ?? []).map(({ time, readings, low, high }) => [
      toSeconds(time),
      readings,
      low,
      high,
    ]);
    invalid = clampToSpan(impossible, view.span);
    const empty = invalid.length ? t("No valid values in this period") : t("No values in this period");
    const told = rows.length ? { summary: summary() } : { empty };
    plot.draw(rows, view, { ...told, refused: response.refused });
  }

  return { ...plot, draw };
}

function together(invalid) {
  const column = (index) => invalid.map((row) => row[index]);
  const count = column(1).reduce((sum, readings) => sum + readings);
  return invalidValuesText(count, Math.min(...column(2)), Math.max(...column(3)));
}
