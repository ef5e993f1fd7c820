// The part of the training form in which spans are left out, by typing or by dragging on a chart.

import { FAULT_LEAD_S, FAULT_RECOVERY_S, MAX_EXCLUDED_SPANS, SLOW_CONDITIONS, SLOW_FAULT_LEAD_S } from "/constants.js";
import { getAll } from "../api.js";
import { alarmLanes, alarmSpan } from "../charts/alarms.js";
import { createChartGroup } from "../charts/group.js";
import { legend } from "../charts/legend.js";
import { fetchMarks, markSpan } from "../charts/logbook.js";
import { createTrendChart } from "../charts/trend.js";
import { button, div, element, inline, paragraph, persistent, render } from "../dom.js";
import { HOUR, MINUTE } from "../format.js";
import { fetchTrends, selectedTags, storedTags } from "../pages/parameters/selection.js";
import { t } from "../text.js";
import { historyFetcher } from "../timespan/page.js";
import { fromApiSpan, toApiSpan } from "../timespan/url.js";
import { loadingMessage, select } from "../widgets.js";
import { warning } from "./labels.js";
import { createSpanList } from "./span-list.js";

const POINTS = 1000;
const MAX_ALARMS = 2000;
const MIN_ZOOM_S = 10 * MINUTE;

/** An alarm's span, with the time before and after it that the trainer leaves out too. */
const withMargins = ({ start, end }, condition) => ({
  start: start - (SLOW_CONDITIONS.includes(condition) ? SLOW_FAULT_LEAD_S : FAULT_LEAD_S),
  end: end + FAULT_RECOVERY_S,
});
const covers = (outer, inner) => outer.start <= inner.start && outer.end >= inner.end;
const overlap = (a, b) => a.start < b.end && b.start <= a.end;

/** `period()` returns the span to train on, or null. `initialSpans` are in the API's form. */
export function createExclusions({ getContext, reload }, period, initialSpans) {
  const { furnace, zone, tags, label } = getContext();
  const root = persistent(div("stack exclusions"));
  const chartRoot = persistent(div("charts"));
  const list = createSpanList(zone, show, () => addButton.focus());
  const addButton = persistent(button(t("Add a span"), addByHand));
  const group = createChartGroup(zoom, (start, end) => (dragZooms ? zoom(start, end) : leaveOut([{ start, end }])));
  const options = storedTags(tags).map(({ name }) => [name, label(name)]);
  options.sort(([, a], [, b]) => a.localeCompare(b));
  const [firstTag] = selectedTags(getContext(), { usual: 1, most: 1 });
  const tagMenu = persistent(select({ onchange: reload }, options, firstTag));
  let zoomed = null;
  let dragZooms = false;
  let loaded = null;
  let chart = null;

  const inView = () => (period() && zoomed && covers(period(), zoomed) ? zoomed : period());
  const spanOf = (alarm) => alarmSpan(alarm, getContext().furnace);
  const entrySpan = (mark) => markSpan(mark, getContext());
  const marksOf = (kind) => loaded.marks.filter((mark) => mark.kind === kind);
  const stoppages = () => marksOf("stoppage").map(entrySpan);
  const faults = () => [
    ...loaded.confirmed.map((alarm) => withMargins(spanOf(alarm), alarm.verdict.condition)),
    ...marksOf("missed_fault").map((mark) => withMargins(entrySpan(mark), mark.condition)),
  ];

  function zoom(from, to) {
    if (!period()) return;
    const start = Math.round(Math.max(from, period().start));
    const end = Math.round(Math.min(to, period().end));
    if (end - start >= MIN_ZOOM_S) setZoom({ start, end });
  }

  function setZoom(span) {
    zoomed = span;
    reload();
  }

  function leaveOut(spans) {
    const fields = spans.slice(0, MAX_EXCLUDED_SPANS - list.count()).map(list.add);
    show();
    return fields;
  }

  function addByHand() {
    const { start } = inView() ?? { start: getContext().now };
    leaveOut([{ start, end: start + HOUR }])[0]?.focus();
  }

  function paintLeftOut(painter) {
    for (const { start, end } of faults()) painter.block(start, end, "alarm", { opacity: 0.25 });
    for (const { start, end } of stoppages()) painter.block(start, end, "edge", { opacity: 0.3 });
    for (const { start, end } of list.spans()) {
      painter.block(start, end, "edge", { opacity: 0.15 });
      painter.hatch(start, end);
    }
  }

  async function load(signal) {
    const span = inView();
    const whole = period();
    const tag = tagMenu.value;
    if (!span || !tag) return show();
    const view = { ...getContext(), span };
    const trendKey = JSON.stringify([span, tag]);
    const searched = { start: whole.start - FAULT_RECOVERY_S, end: whole.end + SLOW_FAULT_LEAD_S };
    const alarmQuery = { ...toApiSpan(searched), source: "monitor" };
    const fetchHistory = historyFetcher(furnace, signal);
    const [[trend], { items, more }, marks] = await Promise.all([
      trendKey === loaded?.trendKey ? [loaded.trend] : fetchTrends(fetchHistory, view, [tag], POINTS),
      getAll(`/furnaces/${furnace.id}/alarms`, alarmQuery, { signal, maxItems: MAX_ALARMS }),
      fetchMarks({ span: searched }, fetchHistory),
    ]);
    signal.throwIfAborted();
    if (tag !== loaded?.tag) {
      chart?.destroy();
      chart = createTrendChart(chartRoot, group, tag, { under: paintLeftOut });
    }
    const confirmed = items.filter(({ verdict }) => verdict?.real);
    const withoutVerdict = items.filter(({ verdict }) => !verdict);
    loaded = { trendKey, tag, trend, view, whole, confirmed, withoutVerdict, more, marks };
    show();
  }

  function noVerdictWarning(withoutVerdict) {
    const leftOut = [...list.spans(), ...faults(), ...stoppages()];
    const spans = withoutVerdict.map(spanOf).filter((span) => overlap(span, loaded.whole));
    const learned = spans.filter((span) => !leftOut.some((out) => covers(out, span)));
    const text = t(
      "Alarms without a verdict in this period: {count}. Their time is learned as normal, unless they are confirmed or left out.",
      { count: learned.length },
    );
    const all = button(t("Leave them out"), () => leaveOut(learned.map((span) => withMargins(span)).toReversed()));
    return warning(learned.length > 0 && text, list.count() < MAX_EXCLUDED_SPANS && all);
  }

  function chartSection() {
    const { view, trend, withoutVerdict, more } = loaded;
    const lanes = alarmLanes({ ...view, alarms: withoutVerdict.filter((alarm) => overlap(spanOf(alarm), view.span)) });
    // The form stays in view while an alarm is looked at.
    for (const mark of lanes.flatMap((lane) => [...lane.children])) mark.target = "_blank";
    chart.draw(trend, view);
    return [
      div("", lanes, chartRoot),
      legend(
        [t("Left out by you"), "hatched"],
        [t("Confirmed fault, always left out"), "band", "alarm"],
        stoppages().length > 0 && [t("Stoppage, always left out"), "band", "edge"],
        [t("Alarm without a verdict (opens in a new tab)"), "alarm"],
      ),
      more && paragraph(t("The latest {count} alarms", { count: MAX_ALARMS }), "caveat"),
      noVerdictWarning(withoutVerdict),
    ];
  }

  function setDragMode(zooms) {
    dragZooms = zooms;
    show();
  }

  function show() {
    const modeButton = (text, zooms) =>
      button(text, () => setDragMode(zooms), { ariaPressed: String(dragZooms === zooms) });
    const placeholder = period() ? loadingMessage() : paragraph(t("Give a period to see it here."), "empty");
    const limitNote = t("At most {count} spans can be left out.", { count: MAX_EXCLUDED_SPANS });
    render(
      root,
      div(
        "row",
        element("label", { className: "row" }, t("Chart of"), tagMenu),
        inline("apart", t("Dragging")),
        div("group", modeButton(t("Leaves out"), false), modeButton(t("Zooms in"), true)),
        button(t("Whole period"), () => setZoom(null), { disabled: inView() !== zoomed || !zoomed }),
      ),
      period() && loaded ? chartSection() : placeholder,
      list.root,
      div("row", addButton, list.count() >= MAX_EXCLUDED_SPANS && paragraph(limitNote)),
    );
  }

  leaveOut(initialSpans.map(fromApiSpan));
  return { root, load, list, leave: group.destroy };
}
