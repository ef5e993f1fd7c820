// The record of advice: each piece as issued, beside the decision, what was done and what happened.

import { DONE_AFTER_H, FORECAST_H } from "/constants.js";
import { getAll } from "../../api.js";
import { csvTime } from "../../csv.js";
import { button, inline, paragraph, strong } from "../../dom.js";
import { HOUR, formatMinute, toSeconds } from "../../format.js";
import { decisionName, limitSentences } from "../../hearth/advice.js";
import { changeText, changesText, inLeverOrder, matters } from "../../hearth/levers.js";
import { stateName, temperatureText } from "../../hearth/state.js";
import { csvButton } from "../../lists.js";
import { displayName, joinSentences, joinWithDots, lowerFirst, t } from "../../text.js";
import { toApiSpan } from "../../timespan/url.js";
import { chip, panel, table } from "../../widgets.js";
import { decisionLines } from "./advice.js";

// A lever that moved by this share of its advice counts as moved.
const HEEDED_SHARE = 0.5;

export const fetchAdvice = ({ furnace, span }, options) =>
  getAll(`/furnaces/${furnace.id}/hearth/advice`, toApiSpan(span), options);

const isHeeded = ({ decision, done, hour }) =>
  Boolean(decision) || Object.entries(hour.advice).some(([lever, amount]) => done?.[lever] / amount >= HEEDED_SHARE);

/** The same levers, moved the same way. The amounts differ a little from hour to hour. */
const gist = ({ hour, withheld_because }) =>
  String([withheld_because, inLeverOrder(hour.advice).map(([lever, amount]) => [lever, amount > 0])]);

const repeats = (later, earlier) =>
  later.id - earlier.id === HOUR && gist(later) === gist(earlier) && !isHeeded(later) && !isHeeded(earlier);

/** Split the advice, newest first, into runs of hours that gave the same advice in vain. */
function splitIntoRuns(items) {
  const runs = [];
  items.forEach((item, i) => (i > 0 && repeats(items[i - 1], item) ? runs.at(-1).push(item) : runs.push([item])));
  return runs;
}

export function createRecord(redraw) {
  const openRuns = new Set(); // each by its first hour, which stays the same as the run grows

  function toggle(id) {
    if (!openRuns.delete(id)) openRuns.add(id);
    redraw();
  }

  /** A run is listed by its newest hour, with a button that shows the others. */
  function runRows([newest, ...earlier], furnace) {
    if (!earlier.length) return [newest];
    const { id } = earlier.at(-1);
    const isOpen = openRuns.has(id);
    const text = t("{count} hours in a row, from {time}", {
      count: earlier.length + 1,
      time: formatMinute(id, furnace),
    });
    const more = button(text, () => toggle(id), { className: "minor", ariaExpanded: String(isOpen) });
    return [{ ...newest, more }, ...(isOpen ? earlier : [])];
  }

  function show({ items, more }, context) {
    const { furnace } = context;
    const columns = recordColumns(context);
    const rows = splitIntoRuns(items).flatMap((run) => runRows(run, furnace));
    const latest = more && t("The latest {count} in this period", { count: items.length });
    const note = items.length > 0 && joinWithDots(latest, t("A forecast is of the level with no change."));
    const tools = items.length > 0 && csvButton(`${furnace.id}-advice`, columns, () => fetchAdvice(context));
    return panel(
      { title: t("Record of advice"), note, tools, className: "hearth-record" },
      table(columns, rows, {
        empty: t("No advice to change a lever was issued in this period."),
        key: ({ id }) => id,
      }),
    );
  }

  return { show };
}

function recordColumns(context) {
  const { furnace, zone } = context;
  const levelLater = t("Level {hours} h later", { hours: FORECAST_H });
  const csvOnly = (header, csv) => ({ header, csv });
  const missingText = ({ id }, hours) =>
    toSeconds(furnace.hearth.time) < id + hours * HOUR ? t("Not yet") : t("Unknown");
  return [
    { header: t("Issued"), cell: ({ id }) => formatMinute(id, furnace), csv: ({ id }) => csvTime(id, zone) },
    { header: t("Hearth"), cell: hearthCell, csv: ({ hour }) => hour.state },
    csvOnly(t("Heat level"), ({ hour }) => hour.heat),
    csvOnly(t("Target"), ({ hour }) => hour.band[1]),
    { header: t("Advice"), cell: adviceCell, csv: ({ hour }) => changesText(hour.advice) },
    csvOnly(t("Withheld"), ({ withheld_because }) => withheld_because),
    {
      header: t("Decision"),
      cell: ({ decision }) => (decision ? decisionLines(decision, furnace) : inline("note", t("None"))),
      csv: ({ decision }) => decision && decisionName(decision.accepted),
      className: "decided",
    },
    csvOnly(t("By"), ({ decision }) => decision?.by),
    csvOnly(t("Reason"), ({ decision }) => decision?.reason),
    {
      header: t("Done within {hours} h", { hours: DONE_AFTER_H }),
      cell: (item) => (item.done ? doneCell(item) : inline("note", missingText(item, DONE_AFTER_H))),
      csv: ({ done }) => done && changesText(done),
    },
    {
      header: levelLater,
      cell: (item) => [
        item.outcome === null ? inline("note", missingText(item, FORECAST_H)) : strong(temperatureText(item.outcome)),
        item.forecast !== null && paragraph(t("Forecast: {level}", { level: temperatureText(item.forecast) }), "note"),
      ],
      csv: ({ outcome }) => outcome,
    },
    csvOnly(t("With no change"), ({ forecast }) => forecast),
  ];
}

const hearthCell = ({ hour: { state, heat, band } }) => [
  paragraph(`${stateName(state)} ${temperatureText(heat)}`),
  paragraph(`${t("Target")} ${temperatureText(band[1])}`, "note"),
];

function adviceCell({ hour, withheld_because, more }) {
  const cause = withheld_because && lowerFirst(displayName(withheld_because));
  return [
    paragraph([strong(changesText(hour.advice)), " ", cause && chip(t("Withheld: {cause}", { cause }), "quiet")]),
    paragraph(joinSentences(...limitSentences(hour.limits)), "note"),
    more,
  ];
}

/** The advised levers, and any other that moved enough to matter. */
const doneCell = ({ done, hour }) =>
  inLeverOrder(done)
    .filter(([lever, amount]) => lever in hour.advice || matters(amount, hour.levers[lever]))
    .map(([lever, amount]) => paragraph(changeText(lever, amount), lever in hour.advice ? "" : "note"));
