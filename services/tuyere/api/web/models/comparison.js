// A version's latest back-test, beside the model that was then active.

import { createChartGroup } from "../charts/group.js";
import { button, paragraph } from "../dom.js";
import { HOUR, toSeconds } from "../format.js";
import { t } from "../text.js";
import { panel } from "../widgets.js";
import { periodText, versionName, warning } from "./labels.js";
import { createMonitorTrial, monitorDoubts } from "./monitor-trial.js";
import { createStatusTrial, statusDoubts } from "./status-trial.js";

// In what follows, a case is `{ version, rival, active }`. The rival is the version that it was compared with.

function outdatedText({ version, rival, active }) {
  if (!active || active.id === rival?.id) return null;
  if (rival) return t("This comparison is with version {number}, which is no longer active.", { number: rival.number });
  return active.id !== version.id && t("It has not been compared with the model that is active now.");
}

/** What speaks against relying on the comparison, or against the version. */
export function comparisonDoubts(shown) {
  const { comparison } = shown.version;
  if (!comparison) return shown.active ? [t("It has not been compared with the model that is active now.")] : [];
  const own = comparison.monitor ? monitorDoubts(comparison.monitor) : statusDoubts(comparison.status);
  return [outdatedText(shown), ...own].filter(Boolean);
}

function sidesOf({ version, rival, active }) {
  const trials = version.comparison[version.kind];
  const name = (each) =>
    each.id === active?.id ? t("Version {number} (active)", { number: each.number }) : versionName(each);
  const other = rival && trials.active ? [{ name: name(rival), trial: trials.active }] : [];
  return [{ name: t("Version {number} (this one)", { number: version.number }), trial: trials.candidate }, ...other];
}

export function createComparison() {
  const group = createChartGroup(zoom);
  const makers = { monitor: createMonitorTrial, status: createStatusTrial };
  let trial, drawn;
  let zoomed = null;

  const whole = ({ start, end } = drawn.shown.version.comparison) => ({ start: toSeconds(start), end: toSeconds(end) });

  function zoom(from, to) {
    const [start, end] = [Math.max(from, whole().start), Math.min(to, whole().end)];
    if (end - start < HOUR / 4) return;
    zoomed = { start, end };
    draw(drawn.shown, drawn.context);
  }

  function showAll() {
    zoomed = null;
    draw(drawn.shown, drawn.context);
  }

  function draw(shown, context) {
    const { kind, comparison } = shown.version;
    if (!comparison) return;
    drawn = { shown, context };
    trial ??= makers[kind](group);
    trial.draw(comparison[kind], sidesOf(shown), { ...context, span: zoomed ?? whole() });
  }

  /** `news` is of its jobs. */
  function show(shown, context, news) {
    const { kind, comparison, standing } = shown.version;
    const title = t("Comparison");
    if (!comparison) {
      const none = t("There is none yet. It needs data from after the training of both this model and the active one.");
      return panel({ title, className: "comparison" }, news, paragraph(none, "empty"));
    }
    const period = periodText(comparison.start, comparison.end, context.zone);
    return panel(
      {
        title,
        note: t("A back-test on {period}, after the training. Drag across the chart to zoom.", { period }),
        tools: zoomed && button(t("Whole period"), showAll),
        className: "comparison",
      },
      news,
      // Of a version that is in service, they are history and call for nothing.
      comparisonDoubts(shown).map((doubt) => (standing === "active" ? paragraph(doubt, "caveat") : warning(doubt))),
      trial.show(comparison[kind], sidesOf(shown), context),
    );
  }

  return { draw, show, leave: group.destroy };
}
