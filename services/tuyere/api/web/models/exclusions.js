// Choosing what a model must not learn from, on a chart of the training period.

import { getAll } from "../api.js";
import { alarmLanes, alarmSpan } from "../charts/alarms.js";
import { createChartGroup } from "../charts/group.js";
import { legend } from "../charts/legend.js";
import { createTrendChart } from "../charts/trend.js";
import { button, div, element, paragraph, persistent, render } from "../dom.js";
import { HOUR, MINUTE, toSeconds } from "../format.js";
import { fetchTrend, selectedTags, storedTags } from "../pages/parameters/selection.js";
import { t } from "../text.js";
import { historyFetcher } from "../timespan/page.js";
import { toApiSpan } from "../timespan/url.js";
import { select } from "../widgets.js";
import { warning } from "./labels.js";
import { createSpanList } from "./span-list.js";

// As the trainer and the API have them.
const [LEAD, SLOW_LEAD, RECOVERY, MOST_SPANS] = [HOUR, 8 * HOUR, 2 * HOUR, 200];
const SLOW = ["cold_hearth", "hot_hearth", "water_leak"];
const [POINTS, MOST_ALARMS, SHORTEST] = [1000, 2000, 10 * MINUTE];

const around = ({ start, end }, was) => ({
  start: start - (SLOW.includes(was) ? SLOW_LEAD : LEAD),
  end: end + RECOVERY,
});
const covers = (outer, inner) => outer.start <= inner.start && outer.end >= inner.end;
const overlap = (a, b) => a.start < b.end && b.start <= a.end;

/** `period()` gives the span to train on, or null. `earlier` are the API's spans to begin with. */
export function createExclusions({ getContext, reload }, period, earlier) {
  const { furnace, zone, tags, label } = getContext();
  const [root, holder] = [persistent(div("stack exclusions")), persistent(div("charts"))];
  const list = createSpanList(zone, show, () => adder.focus());
  const adder = persistent(button(t("Add a span"), addByHand));
  const group = createChartGroup(zoom, (start, end) => (dragZooms ? zoom(start, end) : leaveOut([{ start, end }])));
  const options = storedTags(tags).map(({ name }) => [name, label(name)]);
  const menu = persistent(
    select(
      { onchange: reload },
      options.sort(([, a], [, b]) => a.localeCompare(b)),
      selectedTags(getContext(), { usual: 1, most: 1 })[0],
    ),
  );
  let [zoomed, dragZooms, loaded, chart] = [null, false, null, null];

  const inView = () => (period() && zoomed && covers(period(), zoomed) ? zoomed : period());
  const lasting = (alarm) => alarmSpan(alarm, getContext().furnace);
  const faults = () =>
    loaded.alarms.flatMap((alarm) => (alarm.verdict?.real ? [around(lasting(alarm), alarm.verdict.condition)] : []));

  function zoom(from, to) {
    if (!period()) return;
    const [start, end] = [Math.max(from, period().start), Math.min(to, period().end)].map(Math.round);
    if (end - start >= SHORTEST) look({ start, end });
  }

  function look(span) {
    zoomed = span;
    reload();
  }

  function leaveOut(spans) {
    const fields = spans.slice(0, MOST_SPANS - list.count()).map(list.add);
    show();
    return fields;
  }

  function addByHand() {
    const { start } = inView() ?? { start: getContext().now };
    leaveOut([{ start, end: start + HOUR }])[0]?.focus();
  }

  function under(painter) {
    for (const { start, end } of faults()) painter.block(start, end, "alarm", { opacity: 0.25 });
    for (const { start, end } of list.spans()) {
      painter.block(start, end, "edge", { opacity: 0.15 });
      painter.hatch(start, end);
    }
  }

  async function load(signal) {
    const [span, whole, tag] = [inView(), period(), menu.value];
    if (!span || !tag) return show();
    const view = { ...getContext(), span };
    const asked = JSON.stringify([span, tag]);
    const reach = toApiSpan({ start: whole.start - RECOVERY, end: whole.end + SLOW_LEAD });
    const [trend, { items, more }] = await Promise.all([
      asked === loaded?.asked ? loaded.trend : fetchTrend(historyFetcher(furnace, signal), view, tag, POINTS),
      getAll(`/furnaces/${furnace.id}/alarms`, reach, { signal, maxItems: MOST_ALARMS }),
    ]);
    signal.throwIfAborted();
    if (tag !== loaded?.tag) {
      chart?.destroy();
      chart = createTrendChart(holder, group, tag, { under });
    }
    loaded = { asked, tag, trend, view, whole, alarms: items, more };
    show();
  }

  function unjudgedWarning(unjudged) {
    const leftOut = [...list.spans(), ...faults()];
    const spans = unjudged.map(lasting).filter((span) => overlap(span, loaded.whole));
    const learnt = spans.filter((span) => !leftOut.some((out) => covers(out, span)));
    const text = t(
      "Alarms without a verdict in this period: {count}. Their time is learned as normal, unless they are confirmed or left out.",
      { count: learnt.length },
    );
    const all = button(t("Leave them out"), () => leaveOut(learnt.map(around).toReversed()));
    return warning(learnt.length > 0 && text, list.count() < MOST_SPANS && all);
  }

  function plotted() {
    const { view, trend, alarms, more } = loaded;
    const unjudged = alarms.filter(({ verdict }) => !verdict);
    const lanes = alarmLanes({ ...view, alarms: unjudged.filter((alarm) => overlap(lasting(alarm), view.span)) });
    // Following one in this tab would lose the form.
    for (const mark of lanes.flatMap((lane) => [...lane.children])) mark.target = "_blank";
    chart.draw(trend, view);
    return [
      div("", lanes, holder),
      legend(
        [t("Left out by you"), "hatched"],
        [t("Confirmed fault, always left out"), "band", "alarm"],
        [t("Alarm without a verdict (opens in a new tab)"), "alarm"],
      ),
      more && paragraph(t("The latest {count} alarms", { count: MOST_ALARMS }), "caveat"),
      unjudgedWarning(unjudged),
    ];
  }

  function show() {
    function mode(text, zooms) {
      const choose = () => {
        dragZooms = zooms;
        show();
      };
      return button(text, choose, { ariaPressed: String(dragZooms === zooms) });
    }
    render(
      root,
      div(
        "row",
        element("label", { className: "row" }, t("Chart of"), menu),
        element("span", { className: "apart" }, t("Dragging")),
        div("group", mode(t("Leaves out"), false), mode(t("Zooms in"), true)),
        button(t("Whole period"), () => look(null), { disabled: inView() !== zoomed || !zoomed }),
      ),
      period() && loaded
        ? plotted()
        : paragraph(period() ? t("Loading…") : t("Give a period to see it here."), "empty"),
      list.root,
      div(
        "row",
        adder,
        list.count() >= MOST_SPANS && paragraph(t("{count} spans are the most.", { count: MOST_SPANS })),
      ),
    );
  }

  leaveOut(earlier.map(({ start, end }) => ({ start: toSeconds(start), end: toSeconds(end) })));
  return { root, load, spans: list.spans, leave: group.destroy };
}
