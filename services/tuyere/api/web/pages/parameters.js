// Any tags, stacked over one span.

import { alarmLanes } from "../charts/alarms.js";
import { legend } from "../charts/legend.js";
import { createChartStack } from "../charts/stack.js";
import { createTrendChart } from "../charts/trend.js";
import { csvTime } from "../csv.js";
import { div, paragraph } from "../dom.js";
import { DAY, HOUR, MINUTE } from "../format.js";
import { t } from "../text.js";
import { createSpanPage } from "../timespan/page.js";
import { panel } from "../widgets.js";
import { createTagPicker } from "./parameters/picker.js";
import { fetchTrend, selectedTags, tagsQuery } from "./parameters/selection.js";

const COUNTS = { usual: 5, most: 16 };
const COLOURS = [1, 2, 3, 4, 5, 6].map((n) => `series-${n}`);
const POINTS = 1000;
const MOST_ALARMS = 300;

export default function mount(root, tools) {
  const usual = tools.getContext().furnace.data.interval_s > 10 * MINUTE ? 7 * DAY : 8 * HOUR;
  const presets = [MINUTE, 15 * MINUTE, HOUR, 8 * HOUR, DAY, 7 * DAY, 30 * DAY, 365 * DAY];
  const choose = (names) => tools.setQuery(tagsQuery(names));
  const picker = createTagPicker(choose, COUNTS.most);
  const colours = new Map();

  function remove(tag) {
    choose(selectedTags(tools.getContext(), COUNTS).filter((other) => other !== tag));
    root.querySelector(".trends").focus({ preventScroll: true });
  }

  /** A tag keeps its colour while others come and go. A new one takes the least used. */
  function paint(names) {
    for (const name of colours.keys()) if (!names.includes(name)) colours.delete(name);
    const uses = (colour) => [...colours.values()].filter((used) => used === colour).length;
    for (const name of names)
      if (!colours.has(name)) colours.set(name, COLOURS.toSorted((a, b) => uses(a) - uses(b))[0]);
  }

  return createSpanPage(root, tools, { usual, shortest: 10, presets }, (group) => {
    const stack = createChartStack((parent, tag) =>
      createTrendChart(parent, group, tag, { colour: colours.get(tag), remove: () => remove(tag) }),
    );

    return {
      async load(view, ask) {
        const names = selectedTags(view, COUNTS);
        const [{ items: alarms = [], next }, ...trends] = await Promise.all([
          ask("alarms", view.span, { limit: MOST_ALARMS }),
          ...names.map((tag) => fetchTrend(ask, view, tag, POINTS)),
        ]);
        return { names, trends, alarms, more: Boolean(next) };
      },

      draw({ names, trends, alarms }, view) {
        paint(names);
        stack.arrange(names).forEach((chart, i) => chart.draw(trends[i], { ...view, alarms }));
      },

      layout(response, view) {
        const alarmed = response?.alarms.length > 0;
        const marks = legend(
          [t("Mean"), "line", "muted"],
          [t("Lowest to highest"), "band", "muted"],
          response?.trends.some(({ invalid }) => invalid?.length) && [t("Invalid, left out"), "foot", "muted"],
          alarmed && [response.more ? t("The latest {count} alarms", { count: MOST_ALARMS }) : t("Alarm"), "alarm"],
        );
        const nothing = view.tags.size ? t("Tick a tag to see its trend.") : t("This furnace has no readings yet.");
        const trends = panel(
          {
            title: t("Trends"),
            note: t("Drag to zoom. On a chart, ← → read values and + − zoom."),
            tools: marks,
            className: "trends",
          },
          !response && paragraph(t("Loading…"), "empty"),
          response?.names.length === 0
            ? paragraph(nothing, "empty")
            : alarmed && alarmLanes({ ...view, alarms: response.alarms }),
          stack.root,
        );
        trends.tabIndex = -1;
        return div("parameters", picker(view, selectedTags(view, COUNTS)), trends);
      },

      rows,
    };
  });
}

/** A row for each step that has values, valid or not. */
function rows({ names, trends }, { zone, label, unit }) {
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
