// The trends of any tags, stacked over one time span.

import { alarmLanes } from "../charts/alarms.js";
import { createChartStack } from "../charts/group.js";
import { legend } from "../charts/legend.js";
import { logbookLanes } from "../charts/logbook.js";
import { createTrendChart } from "../charts/trend.js";
import { csvTime } from "../csv.js";
import { button, div, paragraph } from "../dom.js";
import { DAY, HOUR, MINUTE, YEAR } from "../format.js";
import { t } from "../text.js";
import { createSpanPage } from "../timespan/page.js";
import { loadingMessage, panel } from "../widgets.js";
import { formulaLines } from "./parameters/formulas.js";
import { openExportDialog } from "./parameters/export.js";
import { createTagPicker } from "./parameters/picker.js";
import { fetchTrends, selectedTags, tagsQuery } from "./parameters/selection.js";

const TAG_COUNTS = { usual: 5, most: 16 };
const COLOURS = [1, 2, 3, 4, 5, 6].map((n) => `series-${n}`);
const PRESETS = [MINUTE, 15 * MINUTE, HOUR, 8 * HOUR, DAY, 7 * DAY, 30 * DAY, YEAR];
const POINTS = 1000;
const MAX_ALARMS = 300;

export default function mount(root, host) {
  const defaultLength = host.getContext().furnace.data.interval_s > 10 * MINUTE ? 7 * DAY : 8 * HOUR;
  const selectTags = (names) => host.setQuery(tagsQuery(names));
  const pickerPanel = createTagPicker(selectTags, TAG_COUNTS.most);
  const colours = new Map();

  function remove(tag) {
    selectTags(selectedTags(host.getContext(), TAG_COUNTS).filter((other) => other !== tag));
    root.querySelector(".trends").focus({ preventScroll: true });
  }

  return createSpanPage(root, host, { defaultLength, minLength: 10, presets: PRESETS }, (group) => {
    const stack = createChartStack((parent, tag) =>
      createTrendChart(parent, group, tag, { colour: colours.get(tag), remove: () => remove(tag) }),
    );
    function draw({ names, trends, alarms }, view) {
      assignColours(colours, names);
      stack.arrange(names).forEach((chart, i) => chart.draw(trends[i], { ...view, alarms }));
    }
    const layout = (data, view) =>
      div("parameters", pickerPanel(view, selectedTags(view, TAG_COUNTS)), trendsPanel(stack, data, view));
    const tools = (view) =>
      button(t("Export a table…"), () => openExportDialog(view, selectedTags(view, TAG_COUNTS)));
    return { load, draw, layout, tools, csvRows: trendCsvRows };
  });
}

async function load(view, fetchHistory) {
  const names = selectedTags(view, TAG_COUNTS);
  const [{ items: alarms = [], next }, trends] = await Promise.all([
    fetchHistory("alarms", view.span, { limit: MAX_ALARMS }),
    fetchTrends(fetchHistory, view, names, POINTS),
  ]);
  return { names, trends, alarms, more: Boolean(next) };
}

/** A tag keeps its colour while others are added or removed. A new tag gets the least used colour. */
function assignColours(colours, names) {
  for (const name of colours.keys()) if (!names.includes(name)) colours.delete(name);
  const uses = (colour) => [...colours.values()].filter((used) => used === colour).length;
  for (const name of names) {
    if (!colours.has(name)) colours.set(name, COLOURS.toSorted((a, b) => uses(a) - uses(b))[0]);
  }
}

function trendsPanel(stack, data, view) {
  const hasAlarms = data?.alarms.length > 0;
  const tools = legend(
    [t("Mean"), "line", "muted"],
    [t("Lowest to highest"), "band", "muted"],
    data?.trends.some(({ invalid }) => invalid?.length) && [t("Invalid, left out"), "foot", "muted"],
    hasAlarms && [data.more ? t("The latest {count} alarms", { count: MAX_ALARMS }) : t("Alarm"), "alarm"],
  );
  const empty = view.tags.size ? t("Select a tag to see its trend.") : t("This furnace has no readings yet.");
  const note = t("Drag to zoom. On a chart, ← → read values and + − zoom.");
  const node = panel(
    { title: t("Trends"), note, tools, className: "trends" },
    !data && loadingMessage(),
    data?.names.length === 0 ? paragraph(empty, "empty") : hasAlarms && alarmLanes({ ...view, alarms: data.alarms }),
    data?.names.length > 0 && logbookLanes(view),
    stack.root,
    data && formulaLines(data.trends, view),
  );
  node.tabIndex = -1;
  return node;
}

/** A row for each step that has values, valid or not. */
function trendCsvRows({ names, trends }, { zone, label, unit }) {
  const headers = [t("Time"), t("Tag"), t("Name"), t("Unit"), t("Mean"), t("Lowest"), t("Highest"), t("Step (s)")];
  const steps = names.flatMap((tag, i) => {
    const { points = [], invalid = [], step_s } = trends[i];
    const valid = new Map(points.map((point) => [point.time, point]));
    const leftOut = new Map(invalid.map((point) => [point.time, point]));
    return [...new Set([...valid.keys(), ...leftOut.keys()])].sort().map((time) => {
      const { mean, low, high, covered_s } = valid.get(time) ?? {};
      const other = leftOut.get(time) ?? {};
      const figures = [mean, low, high, step_s, covered_s, other.readings, other.low, other.high];
      return [csvTime(time, zone), tag, label(tag), unit(tag), ...figures];
    });
  });
  return [[...headers, t("Covered (s)"), t("Invalid"), t("Lowest invalid"), t("Highest invalid")], ...steps];
}
