// The hearth's heat: its state and advice now, its past and its course, what-ifs, and the record of advice.

import { COURSE_H, HEARTH_KIND, LEVER_TAGS, LEVER_UNITS, MAX_HEARTH_HOURS } from "/constants.js";
import { afterwardsText } from "../afterwards.js";
import { get } from "../api.js";
import { csvTime } from "../csv.js";
import { div, paragraph, render } from "../dom.js";
import { DAY, HOUR, nameAndUnit, toSeconds } from "../format.js";
import { trialNote } from "../hearth/advice.js";
import { leverName } from "../hearth/levers.js";
import { describeHearth, hasHearthModel } from "../hearth/state.js";
import { modelsLink } from "../models/labels.js";
import { t } from "../text.js";
import { createSpanPage } from "../timespan/page.js";
import { panel } from "../widgets.js";
import { createAdvicePanel } from "./hearth/advice.js";
import { CAST_TAG, createCharts, tagsBeneath } from "./hearth/charts.js";
import { createRecord, fetchAdvice } from "./hearth/record.js";
import { statePanel } from "./hearth/state.js";
import { createWhatIf } from "./hearth/what-if.js";
import { fetchTrends } from "./parameters/selection.js";

const SPANS = { defaultLength: DAY, minLength: 4 * HOUR, presets: [12 * HOUR, DAY, 3 * DAY, 7 * DAY, 30 * DAY] };
const POINTS = 400;
const MAX_ADVICE = 200;

export default function mount(root, host) {
  const page = createSpanPage(root, host, SPANS, (group) => build(group, host, () => update(host.getContext())));

  function update(context) {
    const { furnace } = context;
    if (hasHearthModel(furnace) || furnace.hearth.time) page.update(context);
    else render(root, noModelPanel(furnace));
  }

  // The span's page works out `refreshS` each time, so it must not be copied.
  return Object.create(page, { update: { value: update } });
}

function build(group, host, redraw) {
  function onDecision() {
    host.refreshNow();
    host.reload();
  }
  const charts = createCharts(group);
  const advice = createAdvicePanel(host.getContext(), onDecision, redraw);
  const whatIf = createWhatIf(host.getContext(), redraw);
  const record = createRecord(redraw);
  let present = null;

  function heading(view) {
    // The overview is polled more often, so for a moment these details may be of the hour before.
    const details = present?.time === view.furnace.hearth.time ? present : null;
    return div("hearth-now", statePanel(details, view), advice.show(details, view));
  }

  function layout(data, view) {
    const base = data && baseHour(data, view);
    whatIf.setHour(base);
    return [
      div("with-sidebar hearth-course", charts.show(data, base, whatIf.trial(), view), whatIf.show(view)),
      data && record.show(data.advice, view),
    ];
  }

  return { load, draw: (data) => (present = data.present), heading, layout, csvRows };
}

async function load(view, fetchHistory, signal) {
  // A past course is drawn beside what then happened.
  const span = { ...view.span, end: view.span.end + COURSE_H * HOUR };
  const tags = tagsBeneath(view);
  // Hourly means are what the model sees, and they leave out the swing of the stoves.
  const hourlyPoints = Math.min(POINTS, Math.ceil((span.end - span.start) / HOUR) + 2);
  const [present, history, advice, alarms, takeovers, [casts], trends] = await Promise.all([
    get(`/furnaces/${view.furnace.id}/hearth`, {}, { signal }),
    fetchHours(fetchHistory, span),
    fetchAdvice(view, { signal, maxItems: MAX_ADVICE }),
    fetchHistory("alarms", span, { source: "monitor" }),
    fetchHistory("takeovers", span),
    fetchTrends(fetchHistory, { ...view, span }, [CAST_TAG], POINTS),
    fetchTrends(fetchHistory, { ...view, span }, tags, hourlyPoints),
  ]);
  return { present, ...history, advice, alarms: alarms.items, takeovers, casts: casts.points, tags, trends };
}

/** A span with too many hours gets only the level, merged into longer steps. */
async function fetchHours(fetchHistory, { start, end }) {
  // The hour before the span lets the line begin at the chart's edge.
  const span = { start: start - HOUR, end };
  if (span.end - span.start < MAX_HEARTH_HOURS * HOUR) {
    return { hours: [], step_s: HOUR, ...(await fetchHistory("hearth/hours", span)) };
  }
  const { series, ...others } = await fetchHistory(`outputs/${HEARTH_KIND}`, span, { points: POINTS });
  return { hours: (series?.heat ?? []).map(({ time, mean }) => ({ time, heat: mean })), ...others };
}

/** The hour whose course is drawn and tried: the present one, or the last of a past period. Null if it has none. */
function baseHour({ hours, present }, view) {
  const { span, furnace } = view;
  const isPast = span.fixed || (furnace.source === "replay" && furnace.hearth.stale_because);
  const hour = isPast ? hours.findLast(({ time }) => toSeconds(time) <= span.end) : present.last_hour;
  if (!hour?.course || view.disconnected) return null;
  return isPast || describeHearth(view).isKnown ? hour : null;
}

function noModelPanel(furnace) {
  const purpose = t(
    "A hearth model tells whether the hearth is heading cold or hot, and advises changes of coal, blast and coke.",
  );
  const needs = t(
    "It needs the casts' temperature or silicon. To advise, it also needs the wind and a lever such as coal. The Models page says when the first model will be ready.",
  );
  return panel(
    { title: t("No hearth model yet"), className: "welcome" },
    div("stack step", paragraph(purpose), paragraph(needs), paragraph(trialNote(), "note")),
    div("row step", modelsLink(furnace)),
  );
}

function csvRows({ hours }, { zone, span }) {
  const levers = Object.keys(LEVER_TAGS);
  const adviceHeader = (lever) => nameAndUnit(t("Advice: {lever}", { lever: leverName(lever) }), LEVER_UNITS[lever]);
  const levels = [t("Heat level"), t("Band, low"), t("Target"), t("Band, high")].map((name) => nameAndUnit(name, "°C"));
  const headers = [t("Time"), t("State"), ...levels, t("Chance of cold"), t("Reason"), ...levers.map(adviceHeader)];
  const shown = hours.filter(({ time }) => toSeconds(time) > span.start && toSeconds(time) <= span.end);
  const rows = shown.map(({ time, state, heat, band, course, reason, advice, afterwards }) => [
    ...[csvTime(time, zone), state, heat, ...(band ?? [null, null, null]), course?.chance_cold, reason],
    ...levers.map((lever) => advice?.[lever]),
    HOUR,
    afterwardsText({ afterwards }),
  ]);
  return [[...headers, t("Step (s)"), t("Found afterwards")], ...rows];
}
