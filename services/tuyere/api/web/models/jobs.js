// Shows and follows a furnace's jobs: trainings, imports, comparisons and the scoring of the past.

import { JOB_LEASE_S } from "/constants.js";
import { get } from "../api.js";
import { div, element, paragraph, strong } from "../dom.js";
import { formatAge, toSeconds } from "../format.js";
import { messageText } from "../messages.js";
import { t } from "../text.js";
import { cancelButton } from "./actions.js";
import { authorName, warning } from "./labels.js";

// More than can be open at once.
const RECENT_JOBS = 25;
const BUSY_REFRESH_S = 1;
const IDLE_REFRESH_S = 5;
const DETAILS_REFRESH_S = 15;

export const isOpen = ({ state }) => state === "queued" || state === "running";

export const isScoring = ({ task }) => task === "score";

export const taskName = ({ task }) =>
  ({ train: t("Training"), import: t("Import"), compare: t("Comparison"), score: t("Scoring the past") })[task];

export function jobState({ state, stage }) {
  const stages = {
    starting: t("Starting"),
    reading: t("Reading history"),
    training: t("Learning"),
    comparing: t("Comparing"),
    scoring: t("Scoring"),
  };
  const states = { queued: t("Queued"), done: t("Done"), failed: t("Failed"), cancelled: t("Cancelled") };
  return states[state] ?? stages[stage];
}

export const trainerWarning = ({ trainer_running }) =>
  warning(
    !trainer_running && t("No trainer is running, so jobs wait and nothing is trained. Tell Tuyere's administrator."),
  );

export function progressRow(job, { furnace, now }, onChange) {
  const name = t("{task}, job {id}", { task: taskName(job), id: job.id });
  const reportedAt = toSeconds(job.heard_at);
  const isRunning = job.state === "running";
  return element(
    "div",
    { className: "job row", role: "group", ariaLabel: name, dataset: { key: job.id } },
    div("", strong(name), paragraph(t("Requested by {name}", { name: authorName(job.asked_by) }), "note")),
    div(
      "job-progress",
      paragraph(isRunning ? `${jobState(job)} · ${Math.floor(100 * job.progress)}%` : jobState(job)),
      element("progress", { value: job.progress, ariaLabel: name }),
      isRunning &&
        now - reportedAt > JOB_LEASE_S &&
        paragraph(t("Its trainer last reported {age}.", { age: formatAge(reportedAt, now) })),
    ),
    cancelButton(furnace, job, onChange),
  );
}

export function problemText({ id, state, problem }) {
  if (!problem) return null;
  const values = { id, problem: messageText(problem) };
  return state === "failed" ? t("Job {id} failed: {problem}", values) : t("Job {id} is done, but {problem}", values);
}

/**
 * Poll the jobs. `page` has the `load` and `refreshS` of a page. `loadDetails(context, signal)` fetches what is slower.
 * It is called when a job or a model has changed, and every so often. Actions call `onChange`.
 */
export function followJobs({ reload, refreshNow }, loadDetails) {
  const page = { load, refreshS: IDLE_REFRESH_S };
  let jobs = [];
  let loaded = null;

  async function load(context, signal) {
    const { furnace, route, now } = context;
    const { items } = await get(`/furnaces/${furnace.id}/jobs`, { limit: RECENT_JOBS }, { signal });
    const models = [furnace.monitor, furnace.status, ...Object.values(furnace.outputs)].map(({ model }) => model?.id);
    const states = items.map(({ id, state }) => [id, state]);
    const key = JSON.stringify([states, models, furnace.candidates, String(route.query)]);
    if (loaded?.key !== key || Math.abs(now - loaded.at) >= DETAILS_REFRESH_S) {
      await loadDetails(context, signal);
      signal.throwIfAborted();
      loaded = { key, at: now };
    }
    jobs = items;
    page.refreshS = jobs.some(isOpen) ? BUSY_REFRESH_S : IDLE_REFRESH_S;
  }

  function onChange() {
    loaded = null;
    reload();
    refreshNow();
  }

  return { page, onChange, jobs: () => jobs };
}
