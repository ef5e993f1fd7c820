// The panel of one kind on the Models page: its active model, its candidate and its open jobs.

import { div, element, link, paragraph } from "../dom.js";
import { DAY, HOUR, formatDuration, toSeconds } from "../format.js";
import { formatList, t } from "../text.js";
import { panel } from "../widgets.js";
import { rollbackButton, trainLink } from "./actions.js";
import { methodText } from "./facts.js";
import { isOpen, isScoring, problemText, progressRow } from "./jobs.js";
import { findKind, kindTitle } from "./kinds.js";
import { originText, standingChip, unfitChip, versionName, versionUrl, warning } from "./labels.js";
import { mismatchTexts } from "./mismatch.js";
import { pastSection } from "./past.js";
import { viewOf } from "./views/index.js";

const formatHours = (count) => (count < 48 ? t("{count} h", { count }) : formatDuration(count * HOUR));

export const isTakingOver = ({ active, judging }) => Boolean(active && judging && judging !== active.id);

export const takingOverText = () =>
  t(
    "Results still come from the previous model, until this one has warmed up. That takes minutes, or up to 3 h if the two disagree.",
  );

function candidateBox(candidate, { furnace, zone }) {
  const title = element("h3", {}, t("Version {number} waits for a decision", candidate));
  return element(
    "div",
    { className: "candidate row", dataset: { key: "candidate" } },
    div("", div("row", title, unfitChip(candidate)), paragraph(originText(candidate, zone))),
    link(versionUrl(furnace, candidate.id), t("Review version {number}", candidate), "button primary"),
  );
}

function activeSummary(overview, context) {
  const { furnace, zone } = context;
  const { active } = overview;
  const name = link(versionUrl(furnace, active.id), versionName(active), "version");

  return div(
    "model-summary",
    div("row", name, standingChip(active, isTakingOver(overview)), unfitChip(active)),
    paragraph(methodText(active.kind, active, zone), "note"),
    mismatchTexts(overview.mismatch, active, context).map((text) => warning(text)),
    isTakingOver(overview) && paragraph(takingOverText()),
    !overview.judging && paragraph(t("It has given no live result yet.")),
  );
}

/** Names the tags that the kind needs and the furnace lacks. Falsy if there are none. */
export function missingTagsText(kind, models) {
  const { required_tags = [], one_of_tags = [] } = findKind(kind) ?? {};
  const isMissing = (tag) => !models.tags.includes(tag);
  const tags = formatList(required_tags.filter(isMissing), Infinity);
  if (tags) return t("It needs tags that this furnace has not sent: {tags}. Map them in plant.toml.", { tags });
  const choice = one_of_tags.every(isMissing) && formatList(one_of_tags, Infinity);
  return choice && t("It needs one of these tags, and this furnace has sent none: {choice}.", { choice });
}

function nextStepText({ automatic, trainer_running, loading, stored_h }, { needed_h }, latest) {
  if (!automatic) return t("A replay gets no model automatically. An engineer can train or import one.");
  if (!trainer_running) return t("The first model is trained automatically, but only while a trainer is running.");
  if (loading) return t("History is still being loaded. The first model is trained automatically after that.");
  if (stored_h < needed_h) return t("It is trained once there is enough data. Load earlier history to get it sooner.");
  return latest
    ? t("Tuyere tries again as more data arrives. An engineer can train one now.")
    : t("The first model will be trained automatically soon.");
}

function noModelSummary(kind, models, jobs) {
  const overview = models.kinds[kind];
  const { stored_h } = models;
  const amounts = {
    stored: formatHours(stored_h),
    needed: formatHours(overview.needed_h),
    // The stored time is rounded down, so this is rounded up, and the two add up.
    lacking: formatHours(overview.needed_h - (stored_h < 48 ? stored_h : 24 * Math.floor(stored_h / 24))),
  };
  const isShort = stored_h < overview.needed_h;
  const missingTags = missingTagsText(kind, models);
  return div(
    "model-summary",
    paragraph(t("No model"), "version"),
    paragraph(viewOf(kind).noModelText()),
    paragraph(
      isShort
        ? t("Data stored: {stored} of the {needed} that a first model needs. Still needed: {lacking}.", amounts)
        : t("Data stored: {stored}. A first model needs {needed}.", amounts),
    ),
    isShort && element("progress", { value: stored_h / overview.needed_h, ariaLabel: t("Data stored") }),
    !overview.candidate && !jobs.some(isOpen) && paragraph(missingTags || nextStepText(models, overview, jobs[0])),
  );
}

/** A job that is done has a model, whose own page keeps the problem after a day. */
function jobWarning(job, { furnace, now }) {
  if (job.state !== "done") return warning(problemText(job));
  const open = link(versionUrl(furnace, job.model_id), t("Open the model"));
  return now - toSeconds(job.heard_at) < DAY && warning(problemText(job), open);
}

/** `jobs` are the latest of this kind, newest first. */
export function kindPanel(kind, { models, jobs, health }, context, onChange) {
  const overview = models.kinds[kind];
  const tools = [
    overview.period && trainLink(context.furnace, t("Train…"), { kind }),
    rollbackButton(context.furnace, overview, onChange),
  ];
  // A scoring that ended well must not hide the problem of the training before it.
  const latest = jobs.find((job) => job.state !== "cancelled" && (job.problem || !isScoring(job)));
  const past = pastSection(kind, overview, jobs, context, onChange);
  const openJobs = jobs.filter(isOpen).toReversed();
  return panel(
    { title: kindTitle(kind), tools, className: "model-kind" },
    overview.candidate && candidateBox(overview.candidate, context),
    openJobs.map((job) => progressRow(job, context, onChange)),
    latest && jobWarning(latest, context),
    overview.active
      ? [activeSummary(overview, context), health.show(overview, context), past]
      : noModelSummary(kind, models, jobs),
  );
}
