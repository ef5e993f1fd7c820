// The page for the wall: how the furnace is, where it is heading, and why.

import { createCautionChart, hasLevels } from "../charts/caution.js";
import { createForecastChart } from "../charts/forecast.js";
import { createChartGroup } from "../charts/group.js";
import { legend } from "../charts/legend.js";
import { createStatisticChart } from "../charts/statistic.js";
import { currentForecast } from "../charts/targets.js";
import { createTrendChart } from "../charts/trend.js";
import { downloadCsv } from "../csv.js";
import { button, div, element, link, paragraph, persistent, render } from "../dom.js";
import { HOUR, formatAge, formatDuration, formatMinute, toSeconds } from "../format.js";
import { furnaceUrl } from "../router.js";
import { t } from "../text.js";
import { historyFetcher } from "../timespan/page.js";
import { latestEnd } from "../timespan/url.js";
import { panel } from "../widgets.js";
import { castPanel, hasCasts } from "./kpi/cast.js";
import { kpiCsvRows } from "./kpi/csv.js";
import { indexChangesPanel } from "./kpi/index-changes.js";
import { readingCard, readingOf } from "./kpi/readings.js";
import { forecastTile, indexTile } from "./kpi/tiles.js";
import { fetchTrend, selectedTags } from "./parameters/selection.js";

const READINGS = { usual: 8, most: 8 };

const graded = ({ status }) => Boolean(status.model || status.last_hour);
const monitored = ({ monitor }) => Boolean(monitor.model || monitor.last_verdict);

function recent(furnace, length) {
  const { latest, live } = latestEnd(furnace, length);
  return { start: latest - length, end: latest, length, live };
}

const spansOf = (context, { monitor, data } = context.furnace) => ({
  index: recent(context.furnace, 12 * HOUR),
  cautions: recent(context.furnace, Math.max(12 * HOUR, 60 * (monitor.model?.step_s ?? 0))),
  verdicts: recent(context.furnace, Math.max(2 * HOUR, 60 * (monitor.model?.step_s ?? 0))),
  readings: recent(context.furnace, Math.max(HOUR, 24 * data.interval_s)),
});

/**
 * The hours so far, running on to the current forecast. Earlier ones that are yet to come due are left out: they know
 * nothing of the last hour, and would draw a recovery from any upset.
 */
function runningAhead(response, made) {
  const points = (response.points ?? [])
    .filter(({ state }) => state)
    .map(({ time, state, value, low, high }) => {
      const joins = made?.issued_at === time && {
        joins: true,
        forecast: value,
        forecast_low: value,
        forecast_high: value,
      };
      return { time, state, value, low, high, ...joins };
    });
  const due = made
    ? [{ time: made.due_at, forecast: made.value, forecast_low: made.low, forecast_high: made.high }]
    : [];
  return { ...response, points: [...points, ...due] };
}

export default function mount(root, { getContext }) {
  const groups = [createChartGroup(), createChartGroup(), createChartGroup(), createChartGroup()];
  const indexBox = persistent(div("charts"));
  const statisticBox = persistent(div("charts"));
  const index = createForecastChart(indexBox, groups[0], "index");
  const statistic = createStatisticChart(statisticBox, groups[1]);
  const cautionBox = persistent(div("charts"));
  const caution = createCautionChart(cautionBox, groups[3]);
  const sparks = new Map();
  let loaded = null;
  let drawnWith = null;

  async function load(view, signal) {
    const { furnace } = view;
    const ask = historyFetcher(furnace, signal);
    const spans = spansOf(view);
    const names = selectedTags(view, READINGS);
    const [hours, verdicts, levels, raised, cautions, takeovers, ...trends] = await Promise.all([
      graded(furnace) && ask("index", spans.index),
      monitored(furnace) && ask("verdicts", spans.verdicts, { points: 500 }),
      monitored(furnace) && ask("verdicts", spans.cautions, { points: 300 }),
      monitored(furnace) && ask("alarms", spans.cautions),
      monitored(furnace) && ask("cautions", spans.cautions),
      ask("takeovers", { ...spans.index, start: Math.min(spans.index.start, spans.cautions.start) }),
      ...names.map((tag) => fetchTrend(ask, { ...view, span: spans.readings }, tag, 200)),
    ]);
    signal.throwIfAborted();
    loaded = { view, spans, names, hours, levels, trends, takeovers };
    drawnWith = null;
    if (monitored(furnace)) {
      const marked = { ...view, alarms: raised.items, cautions: cautions.items, takeovers };
      statistic.draw(verdicts, { ...marked, span: spans.verdicts });
      caution.draw(levels, { ...marked, span: spans.cautions });
    }
    names.forEach((tag, i) => {
      // Without an index the readings take its room, and then they have enough for axes.
      const look = { bare: true, axes: !graded(furnace), colour: "muted" };
      if (!sparks.has(tag)) sparks.set(tag, createTrendChart(div(""), groups[2], tag, look));
      sparks.get(tag).draw(trends[i], { ...view, span: spans.readings });
    });
  }

  /** Drawn at an update, since a lost connection takes the forecasts away and brings no load. */
  function drawIndex(view) {
    const made = currentForecast(view, "index");
    if (!loaded?.hours || drawnWith === made?.due_at) return;
    drawnWith = made?.due_at;
    const { start, end } = loaded.spans.index;
    const span = { start, end: made ? Math.max(end, toSeconds(made.due_at)) : end, live: Boolean(made) };
    index.draw(runningAhead(loaded.hours, made), { ...view, span, takeovers: loaded.takeovers });
  }

  const readings = (view) => loaded?.names.map((tag, i) => readingOf(tag, loaded.trends[i], loaded.view, view)) ?? [];

  function update(view) {
    const { furnace, disconnected, now } = view;
    const spans = loaded?.spans ?? spansOf(view);
    const period = ({ length, end, live }) =>
      live && !disconnected
        ? t("Last {length}", { length: length === HOUR ? t("hour") : formatDuration(length) })
        : t("{length} up to {time}, {age}", {
            length: formatDuration(length),
            time: formatMinute(end, furnace),
            age: formatAge(end, now),
          });
    const more = (page, text) => link(furnaceUrl(furnace.id, page), text, "note");
    const save = () => downloadCsv(`${furnace.id}-kpi.csv`, kpiCsvRows(getContext(), readings(getContext())));
    drawIndex(view);

    const ahead =
      currentForecast(view, "index") &&
      legend([t("Forecast"), "dashed", "series-1"], [t("90% band"), "band", "series-1"]);
    const main = [
      graded(furnace) && [
        div("tiles", indexTile(view), forecastTile(view)),
        panel(
          {
            title: t("Course of the index"),
            note: period(spans.index),
            tools: [ahead, more("history", t("History"))],
            className: "course",
          },
          indexBox,
        ),
      ],
      monitored(furnace) &&
        div(
          "watching",
          loaded?.levels &&
            hasLevels(loaded.levels) &&
            panel({ title: t("Caution level"), note: period(spans.cautions), className: "levels" }, cautionBox),
          panel(
            {
              title: t("Distance from normal operation"),
              note: period(spans.verdicts),
              tools: more("faults", t("Faults")),
              className: "statistic",
            },
            statisticBox,
          ),
        ),
    ].filter(Boolean);
    const side = [graded(furnace) && indexChangesPanel(view), hasCasts(furnace) && castPanel(view)].filter(Boolean);
    const cards = readings(view).map((reading) => readingCard(reading, sparks.get(reading.tag), view));
    const nothing = loaded ? t("This furnace has no readings yet.") : t("Loading…");
    const unindexed =
      !graded(furnace) && more("models", t("No status model is active, so there is no index or forecast."));

    render(
      root,
      element(
        "div",
        { className: `kpi ${graded(furnace) ? "" : "unindexed"}` },
        main.length > 0 && element("div", { className: "stack lead", dataset: { key: "lead" } }, main),
        side.length > 0 && element("div", { className: "stack side", dataset: { key: "side" } }, side),
        element(
          "section",
          { className: "readings", ariaLabel: t("Key readings") },
          element(
            "header",
            {},
            element("h2", {}, t("Key readings")),
            paragraph(period(spans.readings), "note"),
            div("tools", unindexed, button(t("Export CSV"), save, { className: "slight" })),
          ),
          cards.length ? element("ul", {}, cards) : paragraph(nothing, "panel empty"),
        ),
      ),
    );
  }

  return { load, update, refreshS: 10, leave: () => groups.forEach((group) => group.destroy()) };
}
