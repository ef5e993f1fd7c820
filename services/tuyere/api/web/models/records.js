// The lists of a furnace's versions, activations and jobs.

import { div, link } from "../dom.js";
import { pager, timeColumn } from "../lists.js";
import { messageText } from "../messages.js";
import { t } from "../text.js";
import { panel, table } from "../widgets.js";
import { jobState, taskName } from "./jobs.js";
import { kindTitle } from "./kinds.js";
import { authorName, fullName, periodText, reasonText, standingChip, unfitChip, versionUrl } from "./labels.js";

/** Each is a path of the API, and also the URL parameter that holds its cursor. */
export const RECORD_LISTS = ["versions", "activations", "jobs"];

const byColumn = (name) => ({ header: t("By"), cell: (item) => authorName(item[name]) });

export function recordPanels(pages, context, setQuery) {
  const { furnace, zone } = context;
  const modelColumn = (name) => ({
    header: t("Model"),
    cell: (item) => link(versionUrl(furnace, item[name]), fullName(item)),
  });
  const key = ({ id }) => id ?? "";
  const listPanel = (name, title, columns) =>
    pages[name].items.length > 0 &&
    panel({ title }, table(columns, pages[name].items, { key }), pager(name, pages[name].next, context, setQuery));
  // An import that was refused has left no version.
  const jobModelCell = ({ state, model_id, kind }) =>
    state === "done" ? link(versionUrl(furnace, model_id), kindTitle(kind)) : kindTitle(kind);
  return [
    listPanel("versions", t("Versions"), [
      modelColumn("id"),
      { header: t("State"), cell: (version) => div("row", standingChip(version), unfitChip(version)) },
      { header: t("Trained on"), cell: ({ trained_from, trained_to }) => periodText(trained_from, trained_to, zone) },
      timeColumn(t("Created"), "created_at", context),
      byColumn("created_by"),
      { header: t("Reason"), cell: ({ reason }) => reasonText(reason) },
    ]),
    listPanel("activations", t("Activations"), [
      timeColumn(t("Time"), "activated_at", context),
      modelColumn("model_id"),
      { header: t("Action"), cell: ({ is_rollback }) => (is_rollback ? t("Rolled back to") : t("Activated")) },
      byColumn("by"),
      { header: t("Note"), cell: ({ note }) => note, className: "prose remark" },
    ]),
    listPanel("jobs", t("Jobs"), [
      { header: t("Job"), cell: (job) => `${job.id} · ${taskName(job)}`, className: "nowrap" },
      { header: t("Model"), cell: jobModelCell },
      timeColumn(t("Requested"), "asked_at", context),
      byColumn("asked_by"),
      { header: t("State"), cell: jobState },
      { header: t("Problem"), cell: ({ problem }) => messageText(problem), className: "prose remark" },
    ]),
  ];
}
