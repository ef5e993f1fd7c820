// Charts of the time around an alarm: the signals that showed it, and its limit or D² if that is what found it.

import { HEARTH_KIND } from "/constants.js";
import { createExpectedChart } from "../charts/expected.js";
import { createChartGroup, createChartStack } from "../charts/group.js";
import { unjudgedIntervals } from "../charts/intervals.js";
import { legend } from "../charts/legend.js";
import { createStatisticChart } from "../charts/statistic.js";
import { createTrendChart } from "../charts/trend.js";
import { div, link } from "../dom.js";
import { DAY, HOUR, MINUTE, toIso, toSeconds } from "../format.js";
import { largestFirst } from "../math.js";
import { furnaceUrl } from "../router.js";
import { t } from "../text.js";
import { historyFetcher } from "../timespan/page.js";
import { toApiSpan } from "../timespan/url.js";
import { panel } from "../widgets.js";
import { cluesOf } from "./clues.js";
import { isFoundByStatistic, isHearthAlarm } from "./labels.js";
import { hearthOutput, isHourly, limitedName } from "./limits.js";

const MAX_CHARTS = 3;

/** Casts, charges and the index come slowly, so their charts need a day. */
function isSlow(alarm, { furnace, tags }) {
  const { limit } = alarm;
  if (!limit) return isHearthAlarm(alarm);
  return isHourly(limit) || tags.get(limit.tag)?.kind !== "reading" || furnace.data.interval_s > 5 * MINUTE;
}

function spanAround(alarm, context) {
  const { data } = context.furnace;
  const raised = toSeconds(alarm.raised_at);
  const latest = toSeconds(data.end ?? alarm.raised_at);
  const ended = alarm.ended_at ? toSeconds(alarm.ended_at) : latest;
  const least = isSlow(alarm, context) ? DAY : 20 * MINUTE + (alarm.limit?.delay_s ?? 0);
  const margin = Math.max(least, Math.round((ended - raised) / 2));
  return { start: raised - margin, end: Math.max(raised, Math.min(ended + margin, latest)) };
}

const clueTags = (alarm) => (alarm.limit ? [alarm.limit.tag] : cluesOf(alarm).map(({ tag }) => tag));

function detailsLink(alarm, context) {
  const span = toApiSpan(spanAround(alarm, context));
  const to = (page, text, query) => link(furnaceUrl(context.furnace.id, page, { ...span, ...query }), text, "button");
  if (isFoundByStatistic(alarm)) return to("faults", t("All signals"));
  if (alarm.limit && hearthOutput(alarm.limit)) return to("hearth", t("Hearth"));
  if (alarm.limit && isHourly(alarm.limit)) return to("history", t("History"));
  return to("parameters", t("Parameters"), { tag: clueTags(alarm) });
}

/** What an hourly limit was compared with, as a trend: the index as first issued, or the forecast made at each hour. */
async function fetchHourlyTrend({ tag: target, forecast }, { furnace, span }, fetchHistory) {
  const ahead = forecast ? HOUR * (furnace.status.targets.find((each) => each.target === target)?.horizon_h ?? 0) : 0;
  const due = { start: span.start + ahead, end: span.end + ahead };
  const { points: hours = [], step_s } = await fetchHistory("index", due, { target });
  const points = hours.map((hour) => {
    const mean = forecast ? hour.forecast : hour.first_value;
    return { time: toIso(toSeconds(hour.time) - ahead), mean, low: mean, high: mean, covered_s: step_s };
  });
  return { points: points.filter(({ mean }) => mean !== null), step_s, max_gap_s: step_s };
}

async function fetchHearthTrend(limit, { span }, fetchHistory) {
  const { series, step_s } = await fetchHistory(`outputs/${HEARTH_KIND}`, span, { points: 400 });
  const points = (series[hearthOutput(limit)] ?? []).map((point) => ({ ...point, covered_s: step_s }));
  return { points, step_s, max_gap_s: Math.max(step_s, HOUR) };
}

export function createAlarmCharts() {
  const group = createChartGroup();
  const trends = createChartStack((parent, tag) => createTrendChart(parent, group, tag));
  const signals = createChartStack((parent, signal) => createExpectedChart(parent, group, signal));
  const statistics = createChartStack((parent) => createStatisticChart(parent, group));

  function layout(alarm, context) {
    const title = isHearthAlarm(alarm) ? t("The casts around the alarm") : t("Around the alarm");
    const hasBand = cluesOf(alarm).some(({ band }) => band);
    const tools = [hasBand && legend([t("Target band"), "band", "series-1"]), detailsLink(alarm, context)];
    return panel(
      { title, tools, className: "alarm-charts" },
      div("charts", trends.root, signals.root, statistics.root),
    );
  }

  /** Chart the raw readings, each with its usual value or its target. */
  async function loadTrends(alarm, view, fetchHistory) {
    const clues = cluesOf(alarm).filter(({ tag }) => view.tags.get(tag)?.stored);
    const responses = await Promise.all(clues.map(({ tag }) => fetchHistory("trend", view.span, { tag, points: 400 })));
    const name = isHearthAlarm(alarm) ? t("Target") : t("Usual");
    signals.arrange([]);
    statistics.arrange([]);
    trends.arrange(clues.map(({ tag }) => tag)).forEach((chart, i) => {
      const { usual: value, band } = clues[i];
      chart.draw(responses[i], { ...view, reference: { name, value, band: band ?? [] } });
    });
  }

  async function loadLimit({ limit }, view, fetchHistory) {
    const fetchHourly = hearthOutput(limit) ? fetchHearthTrend : fetchHourlyTrend;
    const response = await (isHourly(limit)
      ? fetchHourly(limit, view, fetchHistory)
      : fetchHistory("trend", view.span, { tag: limit.tag, points: 400 }));
    const reference = { name: t("Limit"), value: limit.value, band: [] };
    const [chart] = trends.arrange([limit.tag]);
    chart.draw(response, { ...view, label: () => limitedName(limit), unit: () => limit.unit, reference });
  }

  /** Chart the leading signals against the model's predictions, and D². */
  async function loadSignals(alarm, view, fetchHistory) {
    const paths = ["verdicts", "contributions", "takeovers"];
    const [verdicts, samples, takeovers] = await Promise.all(paths.map((path) => fetchHistory(path, view.span)));
    const chartView = { ...view, takeovers, unjudged: unjudgedIntervals(verdicts, view) };
    const leading = new Set([...clueTags(alarm), ...largestFirst(alarm.contributions).map(([name]) => name)]);
    const measured = [...leading].filter((name) => samples.actual?.[name]?.some((value) => value !== null));
    trends.arrange([]);
    for (const chart of signals.arrange(measured.slice(0, MAX_CHARTS))) chart.draw(samples, chartView);
    for (const chart of statistics.arrange(["D²"])) chart.draw(verdicts, chartView);
  }

  async function load(alarm, context, signal) {
    const fetchHistory = historyFetcher(context.furnace, signal);
    const span = spanAround(alarm, context);
    const { items: alarms = [alarm] } = await fetchHistory("alarms", span);
    const loadCharts = alarm.limit ? loadLimit : isFoundByStatistic(alarm) ? loadSignals : loadTrends;
    await loadCharts(alarm, { ...context, span, alarms }, fetchHistory);
  }

  return { layout, load, leave: group.destroy };
}
