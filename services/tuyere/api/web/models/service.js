// One kind of model as a furnace is served by it: what is active, what waits, and what is being made.

import { div, element, link, paragraph } from "../dom.js";
import { HOUR, formatDuration } from "../format.js";
import { joinSentences, t } from "../text.js";
import { chip, panel } from "../widgets.js";
import { rollbackButton, trainLink } from "./actions.js";
import { isOpen, problemText, progressRow } from "./jobs.js";
import {
  authorName,
  kindName,
  methodName,
  periodText,
  reasonText,
  standingChip,
  timeText,
  unfitChip,
  versionName,
  versionUrl,
  warning,
} from "./labels.js";

const hours = (count) => (count < 48 ? t("{count} h", { count }) : formatDuration(count * HOUR));

export const madeText = ({ created_at, created_by, reason }, zone) =>
  joinSentences(
    reasonText(reason),
    t("Added at {time} by {name}.", { time: timeText(created_at, zone), name: authorName(created_by) }),
  );

export const isTakingOver = ({ active, judging }) => Boolean(active && judging && judging !== active.id);

export const takingOverText = () =>
  t(
    "Results still come from the model before it, until this one can judge the data and has settled. That takes minutes, or up to 3 h if the two disagree.",
  );

function candidateBox(candidate, { furnace, zone }) {
  const { number } = candidate;
  return element(
    "div",
    { className: "candidate row", dataset: { key: "candidate" } },
    div(
      "",
      div("row", element("h3", {}, t("Version {number} waits for a decision", { number })), unfitChip(candidate)),
      paragraph(madeText(candidate, zone)),
    ),
    link(versionUrl(furnace, candidate.id), t("Review version {number}", { number }), "button primary"),
  );
}

function inService(service, { furnace, zone }) {
  const { active } = service;
  const made = {
    method: methodName(active.kind, active.method),
    count: active.tags.length,
    period: periodText(active.trained_from, active.trained_to, zone),
  };
  return div(
    "serving",
    div(
      "row",
      link(versionUrl(furnace, active.id), versionName(active), "version"),
      isTakingOver(service) ? chip(t("Taking over"), "quiet") : standingChip(active),
      unfitChip(active),
    ),
    paragraph(t("Method {method}, on {count} tags. Trained on {period}.", made), "note"),
    isTakingOver(service) && paragraph(takingOverText()),
    !service.judging && paragraph(t("It has given no result yet.")),
  );
}

function prospect({ automatic, trainer_running, loading, stored_h }, { needed_h }, latest) {
  if (!automatic)
    return t("This furnace is a replay, so no model comes by itself. An engineer can train or import one.");
  if (!trainer_running) return t("The first model comes by itself, but only while a trainer is running.");
  if (loading) return t("History is still being loaded. The first model comes by itself once that is done.");
  if (stored_h < needed_h)
    return t("The first model comes by itself once there is enough. Loading earlier history shortens the wait.");
  return latest
    ? t("Tuyere tries again by itself as more data arrives. An engineer can train one now.")
    : t("The first model will be trained by itself shortly.");
}

function absence(kind, models, jobs) {
  const [service, { stored_h }] = [models[kind], models];
  const amounts = {
    stored: hours(stored_h),
    needed: hours(service.needed_h),
    // Rounded up, as what is stored is rounded down, so that the two add up.
    lacking: hours(service.needed_h - (stored_h < 48 ? stored_h : 24 * Math.floor(stored_h / 24))),
  };
  const isShort = stored_h < service.needed_h;
  const without =
    kind === "monitor" ? t("Without one, no alarm can be raised.") : t("Without one, there is no index or forecast.");
  return div(
    "serving",
    paragraph(t("No model"), "version"),
    paragraph(without),
    paragraph(
      isShort
        ? t("Data stored: {stored} of the {needed} that a first model needs. Still needed: {lacking}.", amounts)
        : t("Data stored: {stored}. A first model needs {needed}.", amounts),
    ),
    isShort && element("progress", { value: stored_h / service.needed_h, ariaLabel: t("Data stored") }),
    !service.candidate && !jobs.some(isOpen) && paragraph(prospect(models, service, jobs[0])),
  );
}

/** `jobs` are the latest of this kind, newest first. */
export function servicePanel(kind, { models, jobs, health }, context, done) {
  const service = models[kind];
  const tools = [
    service.period && trainLink(context.furnace, t("Train…"), { kind }),
    rollbackButton(context.furnace, service, done),
  ];
  const latest = jobs.find(({ state }) => state !== "cancelled");
  return panel(
    { title: kindName(kind), tools, className: "service" },
    service.candidate && candidateBox(service.candidate, context),
    jobs
      .filter(isOpen)
      .toReversed()
      .map((job) => progressRow(job, context, done)),
    latest?.state === "failed" && warning(problemText(latest)),
    service.active ? [inService(service, context), health.show(service.health, context)] : absence(kind, models, jobs),
  );
}
