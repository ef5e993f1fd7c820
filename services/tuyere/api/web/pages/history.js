// The index, silicon and metal temperature over any period, with their forecasts as issued and another period.

import { alignPeriods, createForecastChart, isMerged, isRevised } from "../charts/forecast.js";
import { legend } from "../charts/legend.js";
import { indexScaleChanged } from "../charts/takeovers.js";
import { TARGETS, describeTarget, forecastHorizon, statusState } from "../charts/targets.js";
import { coverageText } from "../coverage.js";
import { csvTime } from "../csv.js";
import { div, paragraph, persistent } from "../dom.js";
import { DAY, HOUR } from "../format.js";
import { modelsLink } from "../models/labels.js";
import { displayName, t } from "../text.js";
import { createSpanPage } from "../timespan/page.js";
import { formatSpan } from "../timespan/toolbar.js";
import { panel } from "../widgets.js";
import { statusModelPanel } from "./faults/models.js";
import { compareMenu, comparisonOffset, shiftBack } from "./history/compare.js";
import { figureSections, figuresPanel, trackRecord } from "./history/figures.js";

const SPANS = { usual: 12 * HOUR, shortest: 3 * HOUR, presets: [12 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY] };
const POINTS = 400;

function targetsOf({ status }) {
  if (!status.model && !status.last_hour) return [];
  const known = [...(status.model?.tags ?? []), ...status.targets.map(({ target }) => target)];
  return TARGETS.filter((target) => target === "index" || known.includes(target));
}

/** Room for the forecasts that are still to come due, while they hold. */
function ahead(view) {
  const current = view.span.live && !["stale", "no_model"].includes(statusState(view));
  return current ? forecastHorizon(view, "index") : 0;
}

async function load(view, ask) {
  const targets = targetsOf(view.furnace);
  const earlier = comparisonOffset(view);
  const reach = earlier ? 0 : ahead(view);
  async function period(span) {
    const asked = targets.map((target) => ask("index", { ...span, end: span.end + reach }, { target, points: POINTS }));
    const [report, ...responses] = await Promise.all([ask("report", span), ...asked]);
    return { span, report, ...Object.fromEntries(targets.map((target, i) => [target, responses[i]])) };
  }
  const spans = earlier ? [view.span, shiftBack(view.span, earlier)] : [view.span];
  const starts = spans.map(({ start }) => start);
  const ends = spans.map(({ end }) => end);
  const [takeovers, ...periods] = await Promise.all([
    ask("takeovers", { start: Math.min(...starts), end: Math.max(...ends) }),
    ...spans.map(period),
  ]);
  return { targets, earlier, reach, periods, takeovers, rescaled: indexScaleChanged(takeovers, spans) };
}

const overlaid = ({ periods: [own, other], earlier }, target) => ({ ...own[target], other: other?.[target], earlier });

/** With two periods on a chart, the forecasts would only hide them. */
function charted(response, target) {
  const both = overlaid(response, target);
  const happened = (point) => ({ ...point, forecast: null, forecast_low: null, forecast_high: null });
  return both.other ? { ...both, points: both.points?.map(happened) } : both;
}

function scaleCaveat({ rescaled, periods }) {
  if (!rescaled) return null;
  return periods.length > 1
    ? t("These periods were not all graded by the same model. The index scale differs, so do not compare it directly.")
    : t("The status model changed in this period. The index scale differs before and after.");
}

export default function mount(root, tools) {
  return createSpanPage(root, tools, SPANS, (group) => {
    const holders = Object.fromEntries(TARGETS.map((target) => [target, persistent(div("charts"))]));
    const charts = {};

    function draw(response, view) {
      const span = { ...view.span, end: view.span.end + response.reach };
      for (const target of response.targets) {
        charts[target] ??= createForecastChart(holders[target], group, target);
        charts[target].draw(charted(response, target), { ...view, span, takeovers: response.takeovers });
      }
    }

    function layout(response, view) {
      if (!response) return panel({ title: t("Status index") }, paragraph(t("Loading…"), "empty"));
      const { targets, periods } = response;
      const chart = (target) => {
        const { name, unit, text } = describeTarget(target, view);
        const own = periods[0][target];
        const hours = forecastHorizon(view, target) / HOUR;
        const forecast = hours > 0 && !periods[1];
        const marks = legend(
          [t("Actual"), "line"],
          forecast && [t("Forecast, as issued {hours} h before", { hours }), "dashed", "series-1"],
          isMerged(own) ? [t("Lowest to highest"), "band", "muted"] : forecast && [t("90% band"), "band", "series-1"],
          !isMerged(own) &&
            own.points?.some((point) => isRevised(point, text)) && [t("First issued, since revised"), "ring"],
          periods[1] && [formatSpan(periods[1].span, view.zone), "dotted", "series-2"],
        );
        return panel(
          { title: name, note: unit, tools: marks, className: `hourly ${target}` },
          holders[target],
          target === "index" && paragraph(scaleCaveat(response), "caveat"),
          hours > 0 && trackRecord(target, periods, view),
        );
      };
      const advice = t("No hour has been graded here. The Models page says when the first model will come.");
      const figures = figureSections(response, view).map((section) => figuresPanel(section, periods));
      if (!targets.length) {
        const none = panel({ title: t("No status model") }, paragraph(advice, "empty"), modelsLink(view.furnace));
        return [none, div("halves", figures)];
      }
      return div(
        periods[1] ? "sided compared" : "sided",
        div("stack", targets.map(chart), statusModelPanel(view)),
        div("stack side", figures),
      );
    }

    return { load, draw, layout, rows, tools: (view) => compareMenu(view, tools.setQuery) };
  });
}

const FIELDS = ["value", "low", "high", "first_value", "forecast", "forecast_low", "forecast_high"];

/** The charts' points and then, after an empty row, the figures. */
function rows(response, view) {
  const { targets, periods } = response;
  const { zone } = view;
  const headers = [
    t("Time"),
    t("Name"),
    t("Unit"),
    t("State"),
    t("Actual"),
    t("Lowest"),
    t("Highest"),
    t("First issued"),
  ];
  const forecastHeads = [t("Forecast"), t("Band, low"), t("Band, high")];
  const points = targets.flatMap((target) => {
    const { name, unit } = describeTarget(target, view);
    return alignPeriods(overlaid(response, target)).map(([time, { own = {}, other }]) => {
      const values = FIELDS.map((field) => own[field]);
      const beside = periods[1] ? [csvTime(other?.time, zone), other?.value] : [];
      return [csvTime(time, zone), name, unit, own.state && displayName(own.state), ...values, ...beside];
    });
  });
  const figures = figureSections(response, view).flatMap(({ figures }) => figures);
  return [
    [...headers, ...forecastHeads, ...(periods[1] ? [t("Compared time"), t("Compared")] : [])],
    ...points,
    [],
    [t("From"), ...periods.map(({ span }) => csvTime(span.start, zone))],
    [t("To"), ...periods.map(({ span }) => csvTime(span.end, zone))],
    ...figures.map(({ name, of }) => [name, ...periods.map(of)]),
    ...figures
      .filter(({ restsOn }) => restsOn)
      .map(({ name, restsOn }) => [
        `${t("Covers")}: ${name}`,
        ...periods.map((period) => coverageText(restsOn(period) ?? {})),
      ]),
    ...(response.rescaled ? [[scaleCaveat(response)]] : []),
  ];
}
