// The fault monitor's results over a time span: the caution level, D², and the signals that explain it.

import { afterwardsText } from "../afterwards.js";
import { levelHint, verdictState } from "../cautions/labels.js";
import { alarmLanes } from "../charts/alarms.js";
import { createCautionChart, hasLevels } from "../charts/caution.js";
import { createExpectedChart } from "../charts/expected.js";
import { createChartStack } from "../charts/group.js";
import { MAX_HEATMAP_ROWS, createHeatmap, heatmapLegend, leadingSignals, peakSample } from "../charts/heatmap.js";
import { unjudgedIntervals } from "../charts/intervals.js";
import { legend } from "../charts/legend.js";
import { logbookLanes } from "../charts/logbook.js";
import { createStatisticChart } from "../charts/statistic.js";
import { stepEnd, timedRows } from "../csv.js";
import { button, div, paragraph } from "../dom.js";
import { DAY, HOUR, MINUTE, formatTime, toSeconds } from "../format.js";
import { isMonitored } from "../furnace-state.js";
import { largestFirst } from "../math.js";
import { modelsLink } from "../models/labels.js";
import { setQuery } from "../router.js";
import { displayName, t } from "../text.js";
import { createSpanPage } from "../timespan/page.js";
import { loadingMessage, panel } from "../widgets.js";
import { accumulatedPanel, alarmsPanel, cautionsPanel } from "./faults/lists.js";
import { monitorModelPanel } from "./faults/models.js";

const PRESETS = [15 * MINUTE, 2 * HOUR, 8 * HOUR, DAY, 7 * DAY, 30 * DAY];
const VERDICT_POINTS = 800;
const SAMPLE_POINTS = 400;
const MAX_LISTED = 300;

const showsAllSignals = ({ route }) => route.query.get("signals") === "all";

export default function mount(root, host) {
  const defaultLength = Math.max(2 * HOUR, Math.round(60 * (host.getContext().furnace.monitor.model?.step_s ?? 0)));

  return createSpanPage(root, host, { defaultLength, minLength: MINUTE, presets: PRESETS }, (group) => {
    const statistic = createStatisticChart(div(""), group);
    const caution = createCautionChart(div(""), group);
    const heatmap = createHeatmap(div(""), group);
    const signals = createChartStack((parent, signal) => createExpectedChart(parent, group, signal));

    function draw({ verdicts, samples, alarms, cautions, takeovers }, pageView) {
      const view = { ...pageView, alarms: alarms.items, takeovers, unjudged: unjudgedIntervals(verdicts, pageView) };
      statistic.draw(verdicts, view);
      caution.draw(verdicts, { ...view, cautions: cautions.items });
      heatmap.draw(samples, view);
      const leading = leadingSignals(samples, showsAllSignals(view) ? Infinity : MAX_HEATMAP_ROWS);
      for (const chart of signals.arrange(leading.filter((name) => name in samples.actual))) chart.draw(samples, view);
    }

    function layout(data, view) {
      if (!isMonitored(view.furnace)) {
        const advice = t("This furnace has no results yet. The Models page says when the first model will be ready.");
        return panel({ title: t("No fault monitor") }, paragraph(advice, "empty"), modelsLink(view.furnace));
      }
      if (!data) return panel({ title: t("Distance from normal operation") }, loadingMessage());
      const showsCautions = hasLevels(data.verdicts);
      const charts = [
        showsCautions && cautionLevelPanel(caution),
        statisticPanel(statistic, { ...view, alarms: data.alarms.items }),
        heatmapPanel(heatmap, data.samples, view),
        signals.root.hasChildNodes() && signalsPanel(signals, data.samples, view),
      ];
      const sidebar = [
        alarmsPanel(data.alarms, view),
        showsCautions && cautionsPanel(data.cautions, view),
        accumulatedPanel(data.sums, view),
        monitorModelPanel(view),
      ];
      return div("with-sidebar", div("stack", charts), div("stack side", sidebar));
    }

    return { load, draw, layout, csvRows: faultsCsvRows };
  });
}

async function load({ span }, fetchHistory) {
  const [verdicts, samples, sums, takeovers, cautions, alarms] = await Promise.all([
    fetchHistory("verdicts", span, { points: VERDICT_POINTS }),
    fetchHistory("contributions", span, { points: SAMPLE_POINTS }),
    fetchHistory("contributions/accumulated", span),
    fetchHistory("takeovers", span),
    fetchHistory("cautions", span, { limit: MAX_LISTED }),
    fetchHistory("alarms", span, { limit: MAX_LISTED, source: "monitor" }),
  ]);
  return { verdicts, samples, sums, takeovers, cautions, alarms };
}

function cautionLevelPanel(chart) {
  const note = levelHint();
  const tools = legend([displayName("caution"), "caution"], [t("Not monitored"), "hatched"]);
  return panel({ title: t("Caution level"), note, tools, className: "levels" }, chart.root);
}

function statisticPanel(chart, view) {
  const title = t("Distance from normal operation");
  const note = t("Highest D² against its limit, on a log scale. Drag to zoom.");
  const tools = legend([t("Alarm"), "alarm"], [t("Not monitored"), "hatched"]);
  return panel({ title, note, tools, className: "statistic" }, alarmLanes(view), logbookLanes(view), chart.root);
}

function heatmapPanel(chart, samples, view) {
  const count = Object.keys(samples.contributions ?? {}).length;
  const note =
    count > MAX_HEATMAP_ROWS && t("The {most} largest of {count} signals", { most: MAX_HEATMAP_ROWS, count });
  const tools = heatmapLegend(samples, view);
  return panel({ title: t("Contributions by sample"), note, tools, className: "samples" }, chart.root);
}

function signalsPanel(stack, samples, view) {
  const count = Object.keys(samples.contributions).length;
  const time = formatTime(toSeconds(samples.judged_at[peakSample(samples)]), view.furnace);
  const note = t("Values at the cursor. With no cursor, at the peak of D², {time}", { time });
  const showsAll = showsAllSignals(view);
  const toggle = () => setQuery({ signals: showsAll ? null : "all" });
  const tools =
    count > MAX_HEATMAP_ROWS && button(t("All {count} signals", { count }), toggle, { ariaPressed: String(showsAll) });
  return panel({ title: t("Actual and expected"), note, tools, className: "expected" }, stack.root);
}

/** One table with a row for each value, so that a spreadsheet can filter or pivot it. */
function faultsCsvRows({ verdicts, samples, sums }, { zone, span, label, unit }) {
  const { points = [], found_afterwards = [], step_s } = verdicts;
  const header = [t("Time"), t("Chart"), t("Name"), t("Value"), t("Limit R²"), t("State")];
  header.push(t("Actual"), t("Expected"), t("Unit"));
  const rows = [];
  const add = (time, step, ...cells) =>
    rows.push([stepEnd(time, span), ...header.slice(1).map((_, i) => cells[i]), step]);
  for (const point of points) {
    const state = displayName(verdictState(point));
    add(point.time, step_s, t("Distance from normal operation"), "D²", point.statistic, point.limit, state);
  }
  for (const point of points.filter(({ caution_level }) => caution_level != null)) {
    const state = displayName(verdictState(point));
    add(point.time, step_s, t("Caution level"), t("Caution level"), point.caution_level, null, state);
  }
  for (const [signal, values] of Object.entries(samples.contributions ?? {})) {
    for (const [i, value] of values.entries()) {
      const reading = [samples.actual[signal]?.[i], samples.expected[signal]?.[i], unit(signal)];
      const cells = [t("Contributions by sample"), label(signal), value, null, null, ...reading];
      add(samples.judged_at[i], samples.step_s, ...cells);
    }
  }
  for (const [signal, total] of largestFirst(sums.contributions ?? {})) {
    add(span.end, span.length, t("Accumulated contributions"), label(signal), total);
  }
  for (const past of found_afterwards) {
    add(past.start, null, afterwardsText(past), t("From"));
    add(past.end, null, afterwardsText(past), t("To"));
  }
  return timedRows([...header, t("Step (s)")], rows, zone);
}
