// Charts of the time around an alarm: what showed it and, if that is how it was found, D².

import { createExpectedChart } from "../charts/expected.js";
import { createChartGroup } from "../charts/group.js";
import { unjudgedIntervals } from "../charts/intervals.js";
import { legend } from "../charts/legend.js";
import { createChartStack } from "../charts/stack.js";
import { createStatisticChart } from "../charts/statistic.js";
import { createTrendChart } from "../charts/trend.js";
import { div, link } from "../dom.js";
import { DAY, MINUTE, largestFirst, toIso, toSeconds } from "../format.js";
import { furnaceUrl } from "../router.js";
import { t } from "../text.js";
import { historyFetcher } from "../timespan/page.js";
import { panel } from "../widgets.js";
import { isFoundByStatistic, isHearthAlarm } from "./labels.js";

const MOST_CHARTS = 3;

/** It takes a day of casts to show where the hearth has come from. */
function spanAround(alarm, { data }) {
  const raised = toSeconds(alarm.raised_at);
  const latest = toSeconds(data.end ?? alarm.raised_at);
  const ended = alarm.ended_at ? toSeconds(alarm.ended_at) : latest;
  const margin = Math.max(isHearthAlarm(alarm) ? DAY : 20 * MINUTE, Math.round((ended - raised) / 2));
  return { start: raised - margin, end: Math.max(raised, Math.min(ended + margin, latest)) };
}

const cluesOf = ({ diagnosis }) => diagnosis?.evidence ?? [];

export function createAlarmCharts() {
  const group = createChartGroup();
  const trends = createChartStack((parent, tag) => createTrendChart(parent, group, tag));
  const signals = createChartStack((parent, signal) => createExpectedChart(parent, group, signal));
  const statistics = createChartStack((parent) => createStatisticChart(parent, group));

  function show(alarm, { furnace }) {
    const { start, end } = spanAround(alarm, furnace);
    const span = { start: toIso(start), end: toIso(end) };
    const tag = cluesOf(alarm).map(({ tag }) => tag);
    const tools = isFoundByStatistic(alarm)
      ? link(furnaceUrl(furnace.id, "faults", span), t("All signals"), "button")
      : link(furnaceUrl(furnace.id, "parameters", { ...span, tag }), t("Parameters"), "button");
    const title = isHearthAlarm(alarm) ? t("The casts around the alarm") : t("Around the alarm");
    const banded = cluesOf(alarm).some(({ band }) => band);
    return panel(
      { title, tools: [banded && legend([t("Target band"), "band", "series-1"]), tools], className: "around" },
      div("charts", trends.root, signals.root, statistics.root),
    );
  }

  /** The readings themselves, each beside the level that it was judged against. */
  async function loadTrends(alarm, view, ask) {
    const stored = cluesOf(alarm).filter(({ tag }) => view.tags.get(tag)?.stored);
    const responses = await Promise.all(stored.map(({ tag }) => ask("trend", view.span, { tag, points: 400 })));
    const name = isHearthAlarm(alarm) ? t("Target") : t("Usual");
    signals.arrange([]);
    statistics.arrange([]);
    trends.arrange(stored.map(({ tag }) => tag)).forEach((chart, i) => {
      const { usual: value, band } = stored[i];
      chart.draw(responses[i], { ...view, reference: { name, value, band: band ?? [] } });
    });
  }

  async function loadSignals(alarm, view, ask) {
    const [verdicts, samples, takeovers] = await Promise.all(
      ["verdicts", "contributions", "takeovers"].map((what) => ask(what, view.span)),
    );
    const judged = { ...view, takeovers, intervals: unjudgedIntervals(verdicts, view) };
    const leading = [
      ...cluesOf(alarm).map(({ tag }) => tag),
      ...largestFirst(alarm.contributions).map(([name]) => name),
    ];
    const measured = [...new Set(leading)].filter((name) => samples.actual?.[name]?.some((value) => value !== null));
    trends.arrange([]);
    for (const chart of signals.arrange(measured.slice(0, MOST_CHARTS))) chart.draw(samples, judged);
    for (const chart of statistics.arrange(["D²"])) chart.draw(verdicts, judged);
  }

  async function load(alarm, context, signal) {
    const ask = historyFetcher(context.furnace, signal);
    const span = spanAround(alarm, context.furnace);
    const { items: alarms = [alarm] } = await ask("alarms", span);
    await (isFoundByStatistic(alarm) ? loadSignals : loadTrends)(alarm, { ...context, span, alarms }, ask);
  }

  return { show, load, leave: group.destroy };
}
