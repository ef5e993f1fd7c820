// Says what an analysis rests on: its step, and which hours were used or left out.

import { ANALYSIS_STEPS_S } from "/constants.js";
import { csvTime } from "../../csv.js";
import { div, paragraph } from "../../dom.js";
import { formatFixed, formatNumber, formatPreset } from "../../format.js";
import { joinClauses, joinSentences, t } from "../../text.js";
import { INDEX } from "./choice.js";
import { describeConditions, hasConditions } from "./conditions.js";

// With fewer hours or days than these, the selected time is one event and not a way of running.
const FEW_HOURS = 24;
const FEW_DAYS = 3;

export const formatHours = (hours) => formatNumber(hours, 3);
export const formatCorrelation = (value) => (value == null ? "–" : formatFixed(value, 2, "exceptZero"));

export function basisNotes(basis, view) {
  const cautions = cautionsOf(basis, view).filter(Boolean);
  return div(
    "basis",
    paragraph(hoursText(basis, view)),
    paragraph(methodText(basis, view), "note"),
    cautions.map((text) => paragraph(text, "caveat")),
  );
}

const isOfPairs = ({ show }) => show === "scatter" || show === "lags";

function hoursText({ hours, days }, { choice }) {
  const [selected, rest, stopped, unchecked, empty] = ["selected", "rest", "stopped", "unchecked", "no_values"].map(
    (name) => ({ count: formatHours(hours[name]) }),
  );
  const leftOut = [
    hours.stopped > 0 &&
      (isOfPairs(choice)
        ? t("{count} h of stoppages, with the low wind around them", stopped)
        : t("{count} h of stoppages", stopped)),
    hours.unchecked > 0 && t("{count} h in which the blast or a condition cannot be checked", unchecked),
    hours.no_values > 0 && t("{count} h with no values", empty),
  ].filter(Boolean);
  return joinSentences(
    days > 1 ? t("Selected: {count} h, on {days} days.", { ...selected, days }) : t("Selected: {count} h.", selected),
    hasConditions(choice) && t("The rest: {count} h.", rest),
    leftOut.length > 0 && t("Left out: {reasons}.", { reasons: joinClauses(leftOut) }),
  );
}

function methodText({ step_s, grading }, { choice, tags }) {
  const kinds = choice.tags.map((name) => tags.get(name).kind);
  return joinSentences(
    t("Each value is the mean of a step of {step}.", { step: formatPreset(step_s) }),
    kinds.includes("lab") &&
      (choice.show === "periods"
        ? t("An analysis counts by its single samples, also those of a stoppage, as in the reports.")
        : t("An analysis counts only in the step in which it was sampled.")),
    kinds.includes("charge") && t("Charges are summed."),
    choice.tags.includes(INDEX) && t("The index is made from tags, so it follows those by design."),
    grading?.afterwards_h > 0 &&
      t("Of the selected time, {count} h were graded afterwards.", { count: formatHours(grading.afterwards_h) }),
    grading?.in_training_h > 0 &&
      t("{count} h were graded by a model that was trained on them.", { count: formatHours(grading.in_training_h) }),
  );
}

function cautionsOf({ hours, days, step_s, has_blast_readings, straddles_shifts, grading }, { choice }) {
  const isFew = hours.selected < FEW_HOURS || days < FEW_DAYS;
  const hasUsed = hours.selected + hours.rest > 0;
  const usesPeriods = choice.shifts.length > 0 || choice.show === "periods";
  return [
    choice.step &&
      ANALYSIS_STEPS_S[choice.step] !== step_s &&
      t("This data has no values at the step that you chose, so a longer one is used."),
    grading?.models === 0 && t("No hour of this period has an index or a grade. They need a status model."),
    grading?.models > 1 &&
      t("{count} models graded this period, and each has a scale of its own.", { count: grading.models }),
    hasConditions(choice) && hours.selected > 0 && isFew && t("Little time is selected, so it may be a single event."),
    choice.keepStoppages && t("Stoppages are included. They alone can make unrelated tags move together."),
    !choice.keepStoppages &&
      !has_blast_readings &&
      hasUsed &&
      t("There are no blast readings, so only reported stoppages are left out."),
    straddles_shifts && usesPeriods && t("Shifts begin inside a step. It counts for the shift that holds its middle."),
  ];
}

/** Add to each row of a file the period, the step and the conditions. */
export function withBasis([header, ...rows], { start, end, step_s }, view) {
  const cells = [csvTime(start, view.zone), csvTime(end, view.zone), step_s, describeConditions(view)];
  const headers = [t("Analysed from"), t("Analysed to"), t("Step (s)"), t("Conditions")];
  return [[...header, ...headers], ...rows.map((row) => [...row, ...cells])];
}
