// The panels of the hearth's level and course, with silicon and the levers beneath it on the same time axis.

import { COURSE_H, LEVER_TAGS } from "/constants.js";
import { alarmLanes } from "../../charts/alarms.js";
import { createChartStack } from "../../charts/group.js";
import { ADVICE_MARKS, createHearthChart } from "../../charts/hearth.js";
import { legend } from "../../charts/legend.js";
import { logbookLanes } from "../../charts/logbook.js";
import { bandName } from "../../charts/targets.js";
import { createTrendChart } from "../../charts/trend.js";
import { div, paragraph } from "../../dom.js";
import { HOUR, toSeconds } from "../../format.js";
import { t } from "../../text.js";
import { loadingMessage, panel } from "../../widgets.js";

export const CAST_TAG = "hot_metal_temperature";

export const tagsBeneath = ({ tags }) =>
  [...Object.values(LEVER_TAGS), "hot_metal_si"].filter((tag) => tags.get(tag)?.stored);

export function createCharts(group) {
  const level = createHearthChart(div(""), group);
  const beneath = createChartStack((parent, tag) => createTrendChart(parent, group, tag));
  let drawn = [];

  /** A lost connection removes the course without causing a load, so every update checks what is drawn. */
  function draw(data, base, trial, view) {
    const wanted = [data, base, trial];
    if (wanted.every((part, i) => part === drawn[i])) return;
    drawn = wanted;
    level.draw({ ...data, base, trial }, view);
    beneath.arrange(data.tags).forEach((chart, i) => chart.draw(upToLastData(data.trends[i], view), view));
  }

  function show(data, base, trial, context) {
    const header = { title: t("Level and course"), note: "°C", className: "hearth-charts" };
    if (!data) return panel(header, loadingMessage());
    const end = Math.max(context.span.end, base ? toSeconds(base.time) + COURSE_H * HOUR : 0);
    const view = { ...context, span: { ...context.span, end }, alarms: data.alarms, takeovers: data.takeovers };
    draw(data, base, trial, view);
    const tools = legend([t("Mean"), "line"], [t("Lowest to highest"), "band"]);
    return div(
      "stack",
      panel({ ...header, tools: chartLegend(data, base, trial) }, alarmLanes(view), logbookLanes(view), level.root),
      data.tags.length > 0 &&
        panel({ title: t("Levers and silicon"), tools, className: "hearth-levers" }, beneath.root),
    );
  }

  return { show };
}

/** The last step may not be over. It is drawn at the end of the data, so that no lever seems known in advance. */
function upToLastData(trend, { furnace }) {
  const end = furnace.data.end;
  const clamped = (point) => (toSeconds(point.time) > toSeconds(end) ? { ...point, time: end } : point);
  return { ...trend, points: trend.points?.map(clamped) };
}

const chartLegend = ({ casts }, base, trial) => [
  legend(
    [t("Heat level"), "line"],
    casts?.length > 0 && [t("Casts"), "dot", "muted"],
    [t("Target band"), "band", "muted"],
    base && [t("With no change"), "dashed", "series-1"],
    base && [bandName(), "band", "series-1"],
    trial && [t("With your change"), "dotted", "series-2"],
  ),
  paragraph(t("Advice: {more} more heat, {less} less", ADVICE_MARKS), "note"),
];
