// Trainings, imports and comparisons: following them, and saying how they stand.

import { get } from "../api.js";
import { div, element, paragraph } from "../dom.js";
import { formatAge, toSeconds } from "../format.js";
import { t } from "../text.js";
import { cancelButton } from "./actions.js";
import { authorName, warning } from "./labels.js";

// More than can be open at once.
const RECENT = 25;
const [BUSY_S, IDLE_S, FRESH_S] = [1, 5, 15];
// A trainer reports every few seconds.
const SILENT_S = 30;

export const isOpen = ({ state }) => state === "queued" || state === "running";

export const taskName = ({ task }) => ({ train: t("Training"), import: t("Import"), compare: t("Comparison") })[task];

export function jobState({ state, stage }) {
  const stages = {
    starting: t("Starting"),
    reading: t("Reading history"),
    training: t("Learning"),
    comparing: t("Comparing"),
  };
  const states = { queued: t("Queued"), done: t("Done"), failed: t("Failed"), cancelled: t("Cancelled") };
  return states[state] ?? stages[stage];
}

export const trainerWarning = ({ trainer_running }) =>
  warning(
    !trainer_running && t("No trainer is running, so jobs wait and nothing is trained. Call whoever runs Tuyere."),
  );

export function progressRow(job, { furnace, now }, done) {
  const name = t("{task}, job {id}", { task: taskName(job), id: job.id });
  const heard = toSeconds(job.heard_at);
  const isRunning = job.state === "running";
  return element(
    "div",
    { className: "job row", role: "group", ariaLabel: name, dataset: { key: job.id } },
    div(
      "",
      element("strong", {}, name),
      paragraph(t("Asked for by {name}", { name: authorName(job.asked_by) }), "note"),
    ),
    div(
      "headway",
      paragraph(isRunning ? `${jobState(job)} · ${Math.floor(100 * job.progress)}%` : jobState(job)),
      element("progress", { value: job.progress, ariaLabel: name }),
      isRunning &&
        now - heard > SILENT_S &&
        paragraph(t("Its trainer was last heard {age}.", { age: formatAge(heard, now) })),
    ),
    cancelButton(furnace, job, done),
  );
}

export function problemText({ id, state, problem }) {
  if (!problem) return null;
  return state === "failed"
    ? t("Job {id} failed: {problem}", { id, problem })
    : t("Job {id} is done, but {problem}", { id, problem });
}

/**
 * The parts of a page that follows jobs closely. `loadRest(scene, signal)` is for what is slower to get, and is called
 * when that may have changed. `done` is for actions.
 */
export function followJobs({ reload, refreshNow }, loadRest) {
  let jobs = [];
  let loaded = null;

  async function load(context, signal) {
    const { furnace, route, now } = context;
    const { items } = await get(`/furnaces/${furnace.id}/jobs`, { limit: RECENT }, { signal });
    const served = [furnace.monitor, furnace.status].map(({ model, candidate }) => [model?.id, candidate]);
    const news = JSON.stringify([items.map(({ id, state }) => [id, state]), served, String(route.query)]);
    if (loaded?.news !== news || Math.abs(now - loaded.at) >= FRESH_S) {
      await loadRest(context, signal);
      signal.throwIfAborted();
      loaded = { news, at: now };
    }
    jobs = items;
  }

  function done() {
    loaded = null;
    reload();
    refreshNow();
  }

  return { load, done, jobs: () => jobs, refreshS: () => (jobs.some(isOpen) ? BUSY_S : IDLE_S) };
}
