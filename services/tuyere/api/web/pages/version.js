// One version of a model: where it came from, whether it can be trusted, and the decision on it.

import { get } from "../api.js";
import { div, element, link, paragraph, render } from "../dom.js";
import { activateButton, compareButton, dismissButton, exportLink, trainLink, versionPath } from "../models/actions.js";
import { comparisonDoubts, createComparison } from "../models/comparison.js";
import { fitFacts, statusParts } from "../models/facts.js";
import { followJobs, isOpen, problemText, progressRow, trainerWarning } from "../models/jobs.js";
import { authorName, fullName, isUnfit, modelsUrl, standingChip, timeText, warning } from "../models/labels.js";
import { learnedText, qualityPanel, unjudgedText, unjudgedWarning } from "../models/quality.js";
import { isTakingOver, madeText, takingOverText } from "../models/service.js";
import { formatList, joinSentences, t } from "../text.js";
import { chip, panel } from "../widgets.js";

export default function mount(root, tools) {
  const comparison = createComparison();
  let shown;

  const { load, done, jobs, refreshS } = followJobs(tools, async (context, signal) => {
    const { furnace, route } = context;
    const ask = (id) => get(versionPath(furnace, id), {}, { signal });
    let version;
    try {
      version = await ask(route.model);
    } catch (error) {
      if (shown || ![404, 422].includes(error.status)) throw error;
      return render(root, paragraph(t("This furnace has no model “{id}”.", { id: route.model })), backLink(furnace));
    }
    const rivalId = version.comparison?.active_id;
    const [models, rival] = await Promise.all([
      get(`/furnaces/${furnace.id}/models`, {}, { signal }),
      rivalId && ask(rivalId),
    ]);
    shown = { version, rival, models, active: models[version.kind].active };
    comparison.draw(shown, context);
  });

  function update(context) {
    if (!shown) return;
    const { version, models } = shown;
    const own = jobs().filter(({ model_id, state }) => model_id === version.id && state !== "cancelled");
    const open = own.filter(isOpen);
    const news = [
      open.length > 0 && trainerWarning(models),
      open.map((job) => progressRow(job, context, done)),
      own.length > 0 && paragraph(problemText(own[0]), "problem"),
    ];
    const unfit = t(
      "MODEL NOT FIT TO USE. It failed its own checks, so neither its alarms nor their absence can be relied on. Train again on a longer or calmer period.",
    );
    const grave = [isUnfit(version) && unfit, learnedText(version, context)].filter(Boolean);
    render(
      root,
      div("row", backLink(context.furnace)),
      summary(shown, open.length > 0, context, done),
      grave.length > 0 &&
        div(
          "stack grave",
          grave.map((text) => warning(text)),
        ),
      unjudgedWarning(version, context),
      comparison.show(shown, context, news),
      div("halves", fitPanel(version, context), qualityPanel(version, context)),
    );
  }

  return {
    load,
    update,
    leave: comparison.leave,
    get refreshS() {
      return refreshS();
    },
  };
}

const backLink = (furnace) => link(modelsUrl(furnace), `‹ ${t("All models")}`);

function summary(shown, isBusy, { furnace, zone }, done) {
  const { version, active, models } = shown;
  const { dismissed_at, dismissed_by, standing } = version;
  const isComing = standing === "active" && isTakingOver(models[version.kind]);
  const doubts = [learnedText(version, { zone }), unjudgedText(version), ...comparisonDoubts(shown)].filter(Boolean);
  const dismissal =
    standing === "dismissed" &&
    t("Dismissed at {time} by {name}.", { time: timeText(dismissed_at, zone), name: authorName(dismissed_by) });
  return element(
    "section",
    { className: "panel version-summary", ariaLabel: t("Model") },
    div(
      "row",
      element("h2", {}, fullName(version)),
      isComing ? chip(t("Taking over"), "quiet") : standingChip(version),
    ),
    div(
      "tools",
      activateButton(furnace, version, active, doubts, done),
      dismissButton(furnace, version, done),
      compareButton(furnace, version, isBusy, done),
      version.order && trainLink(furnace, t("Train again…"), { like: version.id }),
      exportLink(furnace, version),
    ),
    paragraph(joinSentences(madeText(version, zone), dismissal, isComing && takingOverText())),
  );
}

const fitPanel = (version, context) =>
  panel(
    { title: t("Training and validation"), className: "fit" },
    fitFacts(version.kind, version, context),
    statusParts(version, version, context),
    element("h3", {}, t("Tags")),
    paragraph(formatList(version.tags.map(context.label), Infinity)),
    element("p", { className: "note" }, `${t("Id")} `, element("code", {}, version.id)),
  );
