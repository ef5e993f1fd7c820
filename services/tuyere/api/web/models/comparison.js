// A version's latest back-test, beside the model that was active then.
// In this file, `subject` is `{ version, comparedWith, active }`. Each of the three is a version.

import { createChartGroup } from "../charts/group.js";
import { button, paragraph } from "../dom.js";
import { MINUTE } from "../format.js";
import { joinSentences, t } from "../text.js";
import { fromApiSpan } from "../timespan/url.js";
import { panel } from "../widgets.js";
import { periodText, versionName, warning } from "./labels.js";
import { viewOf } from "./views/index.js";

const MIN_ZOOM_S = 15 * MINUTE;

const resultOf = ({ kind, comparison }) => comparison?.[viewOf(kind).comparisonField];

function outdatedText({ version, comparedWith, active }) {
  if (!active || active.id === comparedWith?.id) return null;
  if (comparedWith) return t("This comparison is with version {number}, which is no longer active.", comparedWith);
  const isMissing = !version.comparison || active.id !== version.id;
  return isMissing && t("It has not been compared with the model that is active now.");
}

/** The reasons not to trust the comparison, or the version. */
export function comparisonWarnings(subject) {
  const result = resultOf(subject.version);
  const ofKind = result ? viewOf(subject.version.kind).comparisonWarnings(result) : [];
  return [outdatedText(subject), ...ofKind].filter(Boolean);
}

function sidesOf({ version, comparedWith, active }) {
  const runs = resultOf(version);
  const own = { name: t("Version {number} (this one)", version), run: runs.candidate };
  if (!comparedWith || !runs.active) return [own];
  const name = comparedWith.id === active?.id ? t("Version {number} (active)", active) : versionName(comparedWith);
  return [own, { name, run: runs.active }];
}

export function createComparison() {
  const group = createChartGroup(zoom);
  let content;
  let drawn;
  let zoomed = null;

  function zoom(from, to) {
    const start = Math.max(from, drawn.period.start);
    const end = Math.min(to, drawn.period.end);
    if (end - start >= MIN_ZOOM_S) setZoom({ start, end });
  }

  function setZoom(span) {
    zoomed = span;
    draw(drawn.subject, drawn.context);
  }

  function draw(subject, context) {
    const { version } = subject;
    if (!resultOf(version)) return;
    drawn = { subject, context, period: fromApiSpan(version.comparison) };
    content ??= viewOf(version.kind).createComparison(group);
    content.draw?.(resultOf(version), sidesOf(subject), { ...context, span: zoomed ?? drawn.period });
  }

  function show(subject, context, jobStatus) {
    const { comparison, standing } = subject.version;
    const result = resultOf(subject.version);
    const header = { title: t("Comparison"), className: "comparison" };
    const none = t("There is none yet. It needs data from after the training of both this model and the active one.");
    if (!result) return panel(header, jobStatus, paragraph(none, "empty"));
    const period = periodText(comparison.start, comparison.end, context.zone);
    const zoomHint = content.draw && t("Drag across the chart to zoom.");
    const note = joinSentences(t("A back-test on {period}, after the training.", { period }), zoomHint);
    return panel(
      { ...header, note, tools: zoomed && button(t("Whole period"), () => setZoom(null)) },
      jobStatus,
      // Once the version is active, its warnings need no action, so they are not amber.
      comparisonWarnings(subject).map((text) => (standing === "active" ? paragraph(text, "caveat") : warning(text))),
      content.show(result, sidesOf(subject), context),
    );
  }

  return { draw, show, leave: group.destroy };
}
