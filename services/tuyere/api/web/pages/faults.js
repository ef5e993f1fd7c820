// What the fault monitor saw over a span: its cautions, how far from normal, and in which signals.

import { alarmLanes } from "../charts/alarms.js";
import { createCautionChart, hasLevels } from "../charts/caution.js";
import { createExpectedChart } from "../charts/expected.js";
import { MAX_HEATMAP_ROWS, createHeatmap, heatmapLegend } from "../charts/heatmap.js";
import { unjudgedIntervals } from "../charts/intervals.js";
import { legend } from "../charts/legend.js";
import { leadingSignals, peakSample } from "../charts/signals.js";
import { createChartStack } from "../charts/stack.js";
import { createStatisticChart } from "../charts/statistic.js";
import { button, div, paragraph, persistent } from "../dom.js";
import { DAY, HOUR, MINUTE, formatTime, toSeconds } from "../format.js";
import { modelsLink } from "../models/labels.js";
import { displayName, t } from "../text.js";
import { createSpanPage } from "../timespan/page.js";
import { panel } from "../widgets.js";
import { faultsCsvRows } from "./faults/csv.js";
import { accumulatedPanel, alarmsPanel, cautionsPanel } from "./faults/lists.js";
import { monitorModelPanel } from "./faults/models.js";

const POINTS = 800;
const SAMPLES = 400;
const MOST_ALARMS = 300;

const monitored = ({ monitor }) => Boolean(monitor.model || monitor.last_verdict);

export default function mount(root, tools) {
  const usual = Math.max(2 * HOUR, Math.round(60 * (tools.getContext().furnace.monitor.model?.step_s ?? 0)));
  const presets = [15 * MINUTE, 2 * HOUR, 8 * HOUR, DAY, 7 * DAY, 30 * DAY];

  return createSpanPage(root, tools, { usual, shortest: MINUTE, presets }, (group) => {
    const statisticBox = persistent(div("charts"));
    const heatBox = persistent(div("charts"));
    const statistic = createStatisticChart(statisticBox, group);
    const cautionBox = persistent(div("charts"));
    const caution = createCautionChart(cautionBox, group);
    const heatmap = createHeatmap(heatBox, group);
    const stack = createChartStack((parent, signal) => createExpectedChart(parent, group, signal));
    const shown = ({ samples }, { route }) =>
      leadingSignals(samples, route.query.get("signals") === "all" ? Infinity : MAX_HEATMAP_ROWS);

    async function load({ span }, ask) {
      const [verdicts, samples, sums, takeovers, cautions, { items: alarms = [], next }] = await Promise.all([
        ask("verdicts", span, { points: POINTS }),
        ask("contributions", span, { points: SAMPLES }),
        ask("contributions/accumulated", span),
        ask("takeovers", span),
        ask("cautions", span, { limit: MOST_ALARMS }),
        ask("alarms", span, { limit: MOST_ALARMS }),
      ]);
      return { verdicts, samples, sums, takeovers, cautions, alarms, more: Boolean(next) };
    }

    function draw(response, plainView) {
      const { verdicts, samples, alarms, takeovers } = response;
      const view = { ...plainView, alarms, takeovers, intervals: unjudgedIntervals(verdicts, plainView) };
      statistic.draw(verdicts, view);
      caution.draw(verdicts, { ...view, cautions: response.cautions.items });
      heatmap.draw(samples, view);
      const measured = shown(response, view).filter((signal) => signal in samples.actual);
      for (const chart of stack.arrange(measured)) chart.draw(samples, view);
    }

    function layout(response, view) {
      if (!monitored(view.furnace)) {
        const advice = t("Nothing has been judged here. The Models page says when the first model will come.");
        return panel({ title: t("No fault monitor") }, paragraph(advice, "empty"), modelsLink(view.furnace));
      }
      if (!response) return panel({ title: t("Distance from normal operation") }, paragraph(t("Loading…"), "empty"));
      const { samples, alarms } = response;
      const count = Object.keys(samples.contributions ?? {}).length;
      const peak = samples.judged_at?.[peakSample(samples)];
      const all = view.route.query.get("signals") === "all";
      const isLevelled = hasLevels(response.verdicts);
      const charts = div(
        "stack",
        isLevelled &&
          panel(
            {
              title: t("Caution level"),
              note: t("0 is calm, and a caution begins at 1."),
              tools: legend([displayName("caution"), "caution"], [t("Not judged"), "hatched"]),
              className: "levels",
            },
            cautionBox,
          ),
        panel(
          {
            title: t("Distance from normal operation"),
            note: t("Highest D² against its limit, on a log scale. Drag to zoom."),
            tools: legend([t("Alarm"), "alarm"], [t("Not judged"), "hatched"]),
            className: "statistic",
          },
          alarmLanes({ ...view, alarms }),
          statisticBox,
        ),
        panel(
          {
            title: t("Contributions by sample"),
            note:
              count > MAX_HEATMAP_ROWS && t("The {most} largest of {count} signals", { most: MAX_HEATMAP_ROWS, count }),
            tools: heatmapLegend(samples, view),
            className: "samples",
          },
          heatBox,
        ),
        stack.root.hasChildNodes() &&
          panel(
            {
              title: t("Actual and expected"),
              note: t("Values are at the cursor, or else at the peak of D², {time}", {
                time: formatTime(toSeconds(peak), view.furnace),
              }),
              tools:
                count > MAX_HEATMAP_ROWS &&
                button(t("All {count} signals", { count }), () => tools.setQuery({ signals: all ? null : "all" }), {
                  ariaPressed: String(all),
                }),
              className: "expected",
            },
            stack.root,
          ),
      );
      return div(
        "sided",
        charts,
        div(
          "stack side",
          alarmsPanel(response, view),
          isLevelled && cautionsPanel(response.cautions, view),
          accumulatedPanel(response.sums, view),
          monitorModelPanel(view),
        ),
      );
    }

    return { load, draw, layout, rows: faultsCsvRows };
  });
}
