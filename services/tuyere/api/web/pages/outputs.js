// The page of any model kind that has outputs: its last result, and a chart for each output.

import { afterwardsText, pastSpanAt } from "../afterwards.js";
import { legend } from "../charts/legend.js";
import { logbookLanes } from "../charts/logbook.js";
import { createTrendChart } from "../charts/trend.js";
import { csvTime, stepEnd } from "../csv.js";
import { div, inline, link, paragraph, persistent, render, strong } from "../dom.js";
import { DAY, HOUR, MINUTE, YEAR, formatAge, formatNumber, formatTime, toSeconds, withUnit } from "../format.js";
import { kindStaleText } from "../furnace-state.js";
import { findKind, kindTitle } from "../models/kinds.js";
import { modelsUrl, orUnknown, warning } from "../models/labels.js";
import { t, translateApiText } from "../text.js";
import { createSpanPage } from "../timespan/page.js";
import { factList, loadingMessage, panel } from "../widgets.js";

const PRESETS = [HOUR, 8 * HOUR, DAY, 7 * DAY, 30 * DAY, YEAR];
const POINTS = 1000;

export default function mount(root, host) {
  const kind = findKind(host.getContext().route.kind);
  if (!kind?.outputs.length) return render(root, paragraph(t("No installed kind of model has this page."), "empty"));

  async function load({ span }, fetchHistory) {
    const [history, takeovers] = await Promise.all([
      fetchHistory(`outputs/${kind.name}`, span, { points: POINTS }),
      fetchHistory("takeovers", span),
    ]);
    return { history, takeovers };
  }

  return createSpanPage(root, host, { defaultLength: DAY, minLength: 10 * MINUTE, presets: PRESETS }, (group) => {
    const chartRoot = persistent(div("charts"));
    const charts = kind.outputs.map(({ name }) => createTrendChart(chartRoot, group, name, { kind: kind.name }));
    return {
      load,
      draw: (data, view) => kind.outputs.forEach((output, i) => drawOutput(charts[i], output, data, view)),
      heading: (view) => lastResultPanel(kind, view),
      layout: (data, view) => chartsPanel(data ? [logbookLanes(view), chartRoot] : loadingMessage()),
      csvRows: ({ history }, view) => outputCsvRows(kind, history, view),
    };
  });
}

/** Draw an output as the trend of a tag is drawn. A step without a value is a gap. */
function drawOutput(chart, { name, label, unit, limit }, { history, takeovers }, view) {
  const { series, step_s, found_afterwards, refused } = history;
  const points = series?.[name]?.map((step) => ({ ...step, covered_s: step_s }));
  const reference = limit !== null && { name: t("Limit"), value: limit, band: [limit, limit] };
  const outputView = { ...view, takeovers, reference, label: () => translateApiText(label), unit: () => unit };
  chart.draw({ points, step_s, max_gap_s: step_s, found_afterwards, refused }, outputView);
}

function chartsPanel(content) {
  const tools = legend([t("Mean"), "line", "muted"], [t("Lowest to highest"), "band", "muted"]);
  const note = t("Drag to zoom. On a chart, ← → read values and + − zoom.");
  return panel({ title: t("Trends"), note, tools, className: "trends" }, content);
}

/** Why the last result does not describe the present, or null if it does. */
function notCurrentText(kind, state, context) {
  if (context.disconnected || !state) return t("The page is not updating.");
  if (state.is_current) return null;
  if (!state.model) return t("No model of this kind is active, so nothing is scored.");
  return kindStaleText(kind.name, state.stale_because, context);
}

function lastResultPanel(kind, context) {
  const { furnace, now } = context;
  const state = furnace.outputs[kind.name];
  const problem = notCurrentText(kind, state, context);
  const headline = state?.model === null ? t("NO MODEL") : t("NOT CURRENT");
  const last = state?.last;
  const time = toSeconds(last?.time);
  const tools = link(modelsUrl(furnace), t("Models"), "note");
  return panel(
    { title: kindTitle(kind.name), tools, className: `last-result ${problem ? "not-current" : ""}` },
    paragraph(translateApiText(kind.description), "note"),
    problem && warning([strong(headline), " · ", problem]),
    last && factList(...kind.outputs.map((output) => outputFact(output, last.values[output.name]))),
    paragraph(
      last
        ? t("Last result at {time}, {age}.", { time: formatTime(time, furnace), age: formatAge(time, now) })
        : t("There is no live result yet."),
    ),
  );
}

function outputFact({ label, unit, limit }, value) {
  const text = orUnknown(value, () => withUnit(formatNumber(value), unit));
  const limitText = limit !== null && inline("note", ` ${t("Limit")} ${formatNumber(limit)}`);
  return [translateApiText(label), [text, limitText]];
}

function outputCsvRows({ outputs }, history, { zone, span }) {
  const { series, step_s } = history;
  const mark = (time) => afterwardsText(pastSpanAt(history, toSeconds(time)));
  const headers = [t("Time"), t("Output"), t("Name"), t("Unit"), t("Mean"), t("Lowest"), t("Highest"), t("Step (s)")];
  const rows = outputs.flatMap(({ name, label, unit }) => {
    const steps = series?.[name] ?? [];
    return steps.map(({ time, mean, low, high }) => {
      return [csvTime(stepEnd(time, span), zone), name, label, unit, mean, low, high, step_s, mark(time)];
    });
  });
  return [[...headers, t("Found afterwards")], ...rows];
}
