// Charts of the time around an alarm: the signals that showed it, and D² if that is what found it.

import { createExpectedChart } from "../charts/expected.js";
import { createChartGroup, createChartStack } from "../charts/group.js";
import { unjudgedIntervals } from "../charts/intervals.js";
import { legend } from "../charts/legend.js";
import { createStatisticChart } from "../charts/statistic.js";
import { createTrendChart } from "../charts/trend.js";
import { div, link } from "../dom.js";
import { DAY, MINUTE, toSeconds } from "../format.js";
import { largestFirst } from "../math.js";
import { furnaceUrl } from "../router.js";
import { t } from "../text.js";
import { historyFetcher } from "../timespan/page.js";
import { toApiSpan } from "../timespan/url.js";
import { panel } from "../widgets.js";
import { cluesOf } from "./clues.js";
import { isFoundByStatistic, isHearthAlarm } from "./labels.js";

const MAX_CHARTS = 3;

function spanAround(alarm, { data }) {
  const raised = toSeconds(alarm.raised_at);
  const latest = toSeconds(data.end ?? alarm.raised_at);
  const ended = alarm.ended_at ? toSeconds(alarm.ended_at) : latest;
  // The hearth changes slowly, so its chart needs a day of casts.
  const margin = Math.max(isHearthAlarm(alarm) ? DAY : 20 * MINUTE, Math.round((ended - raised) / 2));
  return { start: raised - margin, end: Math.max(raised, Math.min(ended + margin, latest)) };
}

const clueTags = (alarm) => cluesOf(alarm).map(({ tag }) => tag);

export function createAlarmCharts() {
  const group = createChartGroup();
  const trends = createChartStack((parent, tag) => createTrendChart(parent, group, tag));
  const signals = createChartStack((parent, signal) => createExpectedChart(parent, group, signal));
  const statistics = createChartStack((parent) => createStatisticChart(parent, group));

  function layout(alarm, { furnace }) {
    const span = toApiSpan(spanAround(alarm, furnace));
    const details = isFoundByStatistic(alarm)
      ? link(furnaceUrl(furnace.id, "faults", span), t("All signals"), "button")
      : link(furnaceUrl(furnace.id, "parameters", { ...span, tag: clueTags(alarm) }), t("Parameters"), "button");
    const title = isHearthAlarm(alarm) ? t("The casts around the alarm") : t("Around the alarm");
    const hasBand = cluesOf(alarm).some(({ band }) => band);
    const tools = [hasBand && legend([t("Target band"), "band", "series-1"]), details];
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
    const span = spanAround(alarm, context.furnace);
    const { items: alarms = [alarm] } = await fetchHistory("alarms", span);
    const loadCharts = isFoundByStatistic(alarm) ? loadSignals : loadTrends;
    await loadCharts(alarm, { ...context, span, alarms }, fetchHistory);
  }

  return { layout, load, leave: group.destroy };
}
