// One alarm: its diagnosis and evidence, what to check, and what has been done about it.

import { afterwardsExplanation } from "../afterwards.js";
import { alarmButtons, alarmPath, commentForm } from "../alarms/actions.js";
import { createAlarmCharts } from "../alarms/charts.js";
import { alarmSentence } from "../alarms/clues.js";
import { alarmDurationText, journalColumns } from "../alarms/columns.js";
import { contributionsPanel, evidencePanel, whatToCheckPanel } from "../alarms/evidence.js";
import { conditionName, isFoundByStatistic, priorityChip, stateMark, verdictName } from "../alarms/labels.js";
import { limitPanel, whatToDoPanel } from "../alarms/limit-panels.js";
import { createSimilarAlarms } from "../alarms/similar.js";
import { get } from "../api.js";
import { div, element, link, paragraph, render } from "../dom.js";
import { formatDateTime, formatMinute, toSeconds } from "../format.js";
import { csvButton, timeColumn } from "../lists.js";
import { pageUrl } from "../router.js";
import { t } from "../text.js";
import { factList, panel, table } from "../widgets.js";

export default function mount(root, { getContext, reload, refreshNow }) {
  const { route } = getContext();
  const key = { furnace: route.furnace, id: route.alarm };
  const charts = createAlarmCharts();
  const similar = createSimilarAlarms();
  const comment = commentForm(key, onChange);
  let alarm;
  let limits = [];

  function onChange() {
    reload();
    refreshNow();
  }

  function update(context) {
    if (!alarm) return;
    const contributions = isFoundByStatistic(alarm) && contributionsPanel(alarm, context);
    const left = div("stack", findingPanels(alarm, limits, context), journalPanel(alarm, context, comment));
    const right = div("stack", charts.layout(alarm, context), similar.layout(alarm, context), contributions);
    render(root, summaryPanel(alarm, context, onChange), div("halves", left, right));
  }

  async function load(context, signal) {
    try {
      alarm = await get(alarmPath(key), {}, { signal });
    } catch (error) {
      if (alarm || ![404, 422].includes(error.status)) throw error;
      const allAlarms = link(pageUrl("/alarms", { furnace: key.furnace }), t("Furnace alarms"));
      return render(root, paragraph(t("This furnace has no alarm “{id}”.", key)), allAlarms);
    }
    // The charts may be slow, and the buttons must not wait for them.
    update(getContext());
    [limits] = await Promise.all([
      alarm.limit ? get(`/furnaces/${key.furnace}/limits`, {}, { signal }) : [],
      charts.load(alarm, context, signal),
      similar.load(alarm, context, signal),
    ]);
  }

  return { update, load, leave: charts.leave };
}

function findingPanels(alarm, limits, context) {
  if (!alarm.limit) return [alarm.diagnosis && whatToCheckPanel(alarm.diagnosis), evidencePanel(alarm, context)];
  const current = limits.find(({ limit }) => limit.name === alarm.limit.name);
  return [whatToDoPanel(alarm.limit), limitPanel(alarm, current, context)];
}

function journalPanel({ journal }, context, form) {
  const columns = [timeColumn(t("Time"), "at", context), ...journalColumns()];
  const tools = csvButton("journal", columns, journal);
  return panel({ title: t("Journal"), tools }, table(columns, journal, { empty: t("Nothing is recorded.") }), form);
}

function summaryPanel(alarm, context, onChange) {
  const { furnace, zone } = context;
  const { shelf, verdict } = alarm;
  const shelved = shelf && {
    time: formatMinute(toSeconds(shelf.until), furnace),
    name: shelf.by,
    reason: shelf.reason,
  };
  const found = alarm.found_late && { time: formatDateTime(toSeconds(alarm.found_at), zone) };
  const notes = [
    found && t("Found late, at {time}, because its readings arrived late.", found),
    alarm.afterwards
      ? afterwardsExplanation(alarm)
      : alarm.state === "suppressed" && t("This alarm was found in old data, too late to act on, so nobody was notified."),
  ];
  return element(
    "section",
    { className: "panel alarm-summary", ariaLabel: t("Alarm") },
    div("row", element("h2", {}, conditionName(alarm.condition)), priorityChip(alarm)),
    factList(
      [t("State"), stateMark(alarm)],
      [t("Raised"), formatDateTime(toSeconds(alarm.raised_at), zone)],
      [t("Ended"), alarm.ended_at && formatDateTime(toSeconds(alarm.ended_at), zone)],
      [t("Lasted"), alarmDurationText(alarm, context)],
      [t("Verdict"), verdict && verdictName(verdict.condition)],
    ),
    div("tools", alarmButtons(alarm, furnace, onChange)),
    paragraph(alarmSentence(alarm, context.label), "finding"),
    shelf && paragraph(t("Shelved until {time} by {name}: {reason}", shelved), "prose"),
    notes.map((text) => paragraph(text, "note")),
  );
}
