// One version of a model: where it came from, whether it can be trusted, and the decision on it.

import { get } from "../api.js";
import { div, element, link, paragraph, render } from "../dom.js";
import { activateButton, compareButton, dismissButton, exportLink, trainLink, versionPath } from "../models/actions.js";
import { comparisonWarnings, createComparison } from "../models/comparison.js";
import { factorsAndForecasts, trainingFacts } from "../models/facts.js";
import { followJobs, isOpen, isScoring, problemText, progressRow, trainerWarning } from "../models/jobs.js";
import { isTakingOver, takingOverText } from "../models/kind-panel.js";
import {
  authorName,
  fullName,
  isUnfit,
  modelsUrl,
  originText,
  standingChip,
  timeText,
  warning,
} from "../models/labels.js";
import { mismatchTexts } from "../models/mismatch.js";
import { learnedFaultsText, noVerdictText, noVerdictWarning, qualityPanel } from "../models/quality.js";
import { formatList, joinSentences, t } from "../text.js";
import { panel } from "../widgets.js";

export default function mount(root, host) {
  const comparison = createComparison();
  let subject;

  const { page, onChange, jobs } = followJobs(host, async (context, signal) => {
    const { furnace, route } = context;
    const fetchVersion = (id) => get(versionPath(furnace, id), {}, { signal });
    let version;
    try {
      version = await fetchVersion(route.model);
    } catch (error) {
      if (subject || ![404, 422].includes(error.status)) throw error;
      return render(root, paragraph(t("This furnace has no model “{id}”.", { id: route.model })), backLink(furnace));
    }
    const comparedId = version.comparison?.active_id;
    const [models, comparedWith] = await Promise.all([
      get(`/furnaces/${furnace.id}/models`, {}, { signal }),
      comparedId && fetchVersion(comparedId),
    ]);
    subject = { version, comparedWith, models, active: models.kinds[version.kind]?.active };
    comparison.draw(subject, context);
  });

  function update(context) {
    if (!subject) return;
    const { version, models } = subject;
    const ownJobs = jobs().filter((job) => job.model_id === version.id && job.state !== "cancelled" && !isScoring(job));
    const open = ownJobs.filter(isOpen);
    const jobStatus = [
      open.length > 0 && trainerWarning(models),
      open.map((job) => progressRow(job, context, onChange)),
      ownJobs.length > 0 && paragraph(problemText(ownJobs[0]), "problem"),
    ];
    const severe = severeProblems(subject, context).map((text) => warning(text));
    render(
      root,
      div("row", backLink(context.furnace)),
      summary(subject, open.length > 0, context, onChange),
      severe.length > 0 && div("stack severe", severe),
      noVerdictWarning(version, context),
      comparison.show(subject, context, jobStatus),
      div("halves", fitPanel(version, context), qualityPanel(version, context)),
    );
  }

  return Object.assign(page, { update, leave: comparison.leave });
}

function severeProblems({ version, models }, context) {
  const uninstalled = t("The kind “{kind}” is no longer installed, so this model does not run.", version);
  const unfit = t(
    "MODEL NOT FIT TO USE. It failed its own checks, so neither its alarms nor their absence can be relied on. Train again on a longer or calmer period.",
  );
  const learned = learnedFaultsText(version, context);
  const problems = [!models.kinds[version.kind] && uninstalled, isUnfit(version) && unfit, learned];
  return [...problems, ...mismatchTexts(version.mismatch, version, context)].filter(Boolean);
}

const backLink = (furnace) => link(modelsUrl(furnace), `‹ ${t("All models")}`);

function summary(subject, isBusy, context, onChange) {
  const { furnace, zone } = context;
  const { version, active, models } = subject;
  const { dismissed_at, dismissed_by, standing } = version;
  const overview = models.kinds[version.kind]; // undefined if the kind is no longer installed
  const isPending = standing === "active" && overview && isTakingOver(overview);
  const warnings = [
    ...mismatchTexts(version.mismatch, version, context),
    learnedFaultsText(version, context),
    noVerdictText(version),
    ...comparisonWarnings(subject),
  ];
  const dismissal =
    standing === "dismissed" &&
    t("Dismissed at {time} by {name}.", { time: timeText(dismissed_at, zone), name: authorName(dismissed_by) });
  return element(
    "section",
    { className: "panel version-summary", ariaLabel: t("Model") },
    div("row", element("h2", {}, fullName(version)), standingChip(version, isPending)),
    div(
      "tools",
      overview && activateButton(furnace, version, active, warnings, onChange),
      dismissButton(furnace, version, onChange),
      overview && compareButton(furnace, version, isBusy, onChange),
      overview && version.order && trainLink(furnace, t("Train again…"), { like: version.id }),
      exportLink(furnace, version),
    ),
    paragraph(joinSentences(originText(version, zone), dismissal, isPending && takingOverText())),
  );
}

const fitPanel = (version, context) =>
  panel(
    { title: t("Training and validation"), className: "fit" },
    trainingFacts(version.kind, version, context),
    factorsAndForecasts(version, version, context),
    element("h3", {}, t("Tags")),
    paragraph(formatList(version.tags.map(context.label), Infinity)),
    element("p", { className: "note" }, `${t("Id")} `, element("code", {}, version.id)),
  );
