// The index, silicon and metal temperature over any period, with their forecasts and an optional second period.

import { FORECAST_TARGETS } from "/constants.js";
import { alignPeriods, createForecastChart, isMerged, isRevised } from "../charts/forecast.js";
import { legend } from "../charts/legend.js";
import { logbookLanes } from "../charts/logbook.js";
import { indexScaleChanged } from "../charts/takeovers.js";
import { bandName, describeTarget, forecastHorizon } from "../charts/targets.js";
import { coverageText } from "../coverage.js";
import { csvTime, stepEnd } from "../csv.js";
import { div, paragraph } from "../dom.js";
import { DAY, HOUR, YEAR } from "../format.js";
import { hasIndex, statusState } from "../furnace-state.js";
import { modelsLink } from "../models/labels.js";
import { costSection, differencesSection, fetchComparison } from "../report/comparison.js";
import { sectionContent, sectionCsvRows } from "../report/sheet.js";
import { displayName, t } from "../text.js";
import { createSpanPage } from "../timespan/page.js";
import { formatSpan } from "../timespan/toolbar.js";
import { loadingMessage, panel } from "../widgets.js";
import { statusModelPanel } from "./faults/models.js";
import { compareMenu, comparedSpan, comparisonOffset } from "./history/compare.js";
import { figureSections, figuresPanel, trackRecord } from "./history/figures.js";

const PRESETS = [12 * HOUR, DAY, 7 * DAY, 30 * DAY, YEAR];
const POINTS = 400;
const MAX_DIFFERENCES = 15;

function availableTargets(furnace) {
  if (!hasIndex(furnace)) return [];
  const { model, targets } = furnace.status;
  const known = ["index", ...(model?.tags ?? []), ...targets.map(({ target }) => target)];
  return FORECAST_TARGETS.filter((target) => known.includes(target));
}

/** Each of the `periods` is `{ span, report }` with a response of /index for each target. */
async function load(view, fetchHistory) {
  const targets = availableTargets(view.furnace);
  const earlier = comparisonOffset(view);
  // The charts reach into the future only while there are current forecasts, and no second period.
  const showsFuture = !earlier && view.span.live && !["stale", "no_model"].includes(statusState(view));
  const ahead = showsFuture ? forecastHorizon(view, "index") : 0;
  async function fetchPeriod(span) {
    const forecasts = span === view.span; // those of the second period are neither drawn nor saved
    const query = { target: targets, points: POINTS, forecasts };
    const [report, response] = await Promise.all([
      fetchHistory("report", span, { lines: 0 }),
      targets.length > 0 && fetchHistory("targets", { ...span, end: span.end + ahead }, query),
    ]);
    const byTarget = targets.map((target, i) => [target, response.refused ? response : response[i]]);
    return { span, report, ...Object.fromEntries(byTarget) };
  }
  const compared = comparedSpan(view);
  const spans = compared ? [view.span, compared] : [view.span];
  const both = { start: Math.min(...spans.map(({ start }) => start)), end: Math.max(...spans.map(({ end }) => end)) };
  const [takeovers, comparison, ...periods] = await Promise.all([
    fetchHistory("takeovers", both),
    compared && fetchComparison(fetchHistory, view.span, compared),
    ...spans.map(fetchPeriod),
  ]);
  const scaleChanged = indexScaleChanged(takeovers, spans);
  return { targets, earlier, ahead, periods, comparison, takeovers, scaleChanged };
}

function comparisonSections({ comparison, targets }, view) {
  if (!comparison) return [];
  const options = { names: [t("Shown"), t("Compared")], span: view.span, maxRows: MAX_DIFFERENCES };
  return [differencesSection(comparison, options, view), targets.length > 0 && costSection(comparison, view)].filter(
    Boolean,
  );
}

function comparisonPanels(data, view) {
  const [shown, compared] = data.periods.map(({ span }) => formatSpan(span, view.zone));
  const note = t("{shown}, against {compared}", { shown, compared });
  const panels = comparisonSections(data, view).map(({ title, className, ...section }, i) =>
    panel({ title, note: i === 0 && note, className }, sectionContent(section)),
  );
  return panels.length > 0 && div("two-periods", panels);
}

const withFuture = (view, { ahead }) => ({ ...view, span: { ...view.span, end: view.span.end + ahead } });

const bothPeriods = ({ periods: [own, other], earlier }, target) => ({
  ...own[target],
  other: other?.[target],
  earlier,
});

/** A chart of two periods leaves out the forecasts, which would hide them. */
function chartData(data, target) {
  const both = bothPeriods(data, target);
  const withoutForecast = (point) => ({ ...point, forecast: null, forecast_low: null, forecast_high: null });
  return both.other ? { ...both, points: both.points?.map(withoutForecast) } : both;
}

function scaleWarning({ scaleChanged, periods }) {
  if (!scaleChanged) return null;
  return periods.length > 1
    ? t("These periods were not all graded by the same model. The index scale differs, so do not compare it directly.")
    : t("The status model changed in this period. The index scale differs before and after.");
}

function targetPanel(target, chart, data, view) {
  const { name, unit, text } = describeTarget(target, view);
  const [own, other] = data.periods;
  const hours = forecastHorizon(view, target) / HOUR;
  const showsForecast = hours > 0 && !other;
  const merged = isMerged(own[target]);
  const hasRevision = !merged && own[target].points?.some((point) => isRevised(point, text));
  const tools = legend(
    [t("Actual"), "line"],
    showsForecast && [t("Forecast, as issued {hours} h before", { hours }), "dashed", "series-1"],
    merged ? [t("Lowest to highest"), "band", "muted"] : showsForecast && [bandName(), "band", "series-1"],
    hasRevision && [t("First issued, since revised"), "ring"],
    other && [formatSpan(other.span, view.zone), "dotted", "series-2"],
  );
  return panel(
    { title: name, note: unit, tools, className: `hourly ${target}` },
    target === data.targets[0] && logbookLanes(withFuture(view, data)),
    chart.root,
    target === "index" && paragraph(scaleWarning(data), "caveat"),
    hours > 0 && trackRecord(target, data.periods, view),
  );
}

export default function mount(root, host) {
  return createSpanPage(root, host, { defaultLength: 12 * HOUR, minLength: 3 * HOUR, presets: PRESETS }, (group) => {
    const charts = {};

    function draw(data, view) {
      for (const target of data.targets) {
        charts[target] ??= createForecastChart(div(""), group, target);
        charts[target].draw(chartData(data, target), { ...withFuture(view, data), takeovers: data.takeovers });
      }
    }

    function layout(data, view) {
      if (!data) return panel({ title: t("Status index") }, loadingMessage());
      const { targets, periods } = data;
      const figures = figureSections(data, view).map((section) => figuresPanel(section, periods));
      if (!targets.length) {
        const advice = t(
          "This furnace has no status index yet. The Models page says when the first model will be ready.",
        );
        const noModel = panel({ title: t("No status model") }, paragraph(advice, "empty"), modelsLink(view.furnace));
        return [noModel, comparisonPanels(data, view), div("halves", figures)];
      }
      const panels = targets.map((target) => targetPanel(target, charts[target], data, view));
      const className = periods.length > 1 ? "with-sidebar compared" : "with-sidebar";
      const columns = div(className, div("stack", panels, statusModelPanel(view)), div("stack side", figures));
      return [comparisonPanels(data, view), columns];
    }

    return { load, draw, layout, csvRows: historyCsvRows, tools: compareMenu };
  });
}

/** The charts' points within the period, an empty row, and then the figures. */
function historyCsvRows(data, view) {
  const { targets, periods } = data;
  const { zone } = view;
  const fields = {
    value: t("Actual"),
    low: t("Lowest"),
    high: t("Highest"),
    first_value: t("First issued"),
    forecast: t("Forecast"),
    forecast_low: t("Band, low"),
    forecast_high: t("Band, high"),
  };
  const header = [t("Time"), t("Name"), t("Unit"), t("State"), ...Object.values(fields)];
  if (periods.length > 1) header.push(t("Compared time"), t("Compared"));
  header.push(t("Step (s)"));
  const stamp = (time, { span }) => csvTime(stepEnd(time, span), zone);
  const points = targets.flatMap((target) => {
    const { name, unit } = describeTarget(target, view);
    const both = bothPeriods(data, target);
    const isAhead = ([time, { own }]) => data.ahead > 0 && time > view.span.end && !own.state;
    const steps = alignPeriods(both, zone).filter((step) => !isAhead(step));
    return steps.map(([time, { own = {}, other }]) => {
      const values = Object.keys(fields).map((field) => own[field]);
      const compared = periods.length > 1 ? [other && stamp(other.time, periods[1]), other?.value] : [];
      const state = own.state && displayName(own.state);
      return [stamp(time, periods[0]), name, unit, state, ...values, ...compared, both.step_s];
    });
  });
  const figures = figureSections(data, view).flatMap((section) => section.figures);
  const means = figures.filter(({ bases }) => bases);
  return [
    header,
    ...points,
    [],
    [t("From"), ...periods.map(({ span }) => csvTime(span.start, zone))],
    [t("To"), ...periods.map(({ span }) => csvTime(span.end, zone))],
    ...figures.map(({ name, values }) => [name, ...values]),
    ...means.map(({ name, bases }) => [`${t("Coverage")}: ${name}`, ...bases.map(coverageText)]),
    ...(data.scaleChanged ? [[scaleWarning(data)]] : []),
    ...comparisonSections(data, view).flatMap(sectionCsvRows),
  ];
}
