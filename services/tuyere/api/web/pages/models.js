// A furnace's models: which are active, how well they work, and which wait for a decision.

import { get } from "../api.js";
import { div, paragraph, render } from "../dom.js";
import { importButton } from "../models/actions.js";
import { createHealth } from "../models/health.js";
import { followJobs, trainerWarning } from "../models/jobs.js";
import { kindPanel } from "../models/kind-panel.js";
import { RECORD_LISTS, recordPanels } from "../models/records.js";
import { hasRole } from "../session.js";
import { t } from "../text.js";
import { loadingMessage } from "../widgets.js";

const PAGE_SIZE = 8;

export default function mount(root, host) {
  const healthByKind = new Map();
  let models;
  let pages;

  const { page, onChange, jobs } = followJobs(host, async (context, signal) => {
    const request = (path, query) => get(`/furnaces/${context.furnace.id}/${path}`, query, { signal });
    const list = (name) => request(name, { limit: PAGE_SIZE, cursor: context.route.query.get(name) });
    const [overview, ...lists] = await Promise.all([request("models"), ...RECORD_LISTS.map(list)]);
    models = overview;
    pages = Object.fromEntries(RECORD_LISTS.map((name, i) => [name, lists[i]]));
    for (const [kind, { health }] of Object.entries(models.kinds)) {
      if (!healthByKind.has(kind)) healthByKind.set(kind, createHealth(kind));
      healthByKind.get(kind).draw(health, context);
    }
  });

  function update(context) {
    if (!models) return render(root, loadingMessage());
    const panels = Object.keys(models.kinds).map((kind) => {
      const ownJobs = jobs().filter((job) => job.kind === kind);
      return kindPanel(kind, { models, jobs: ownJobs, health: healthByKind.get(kind) }, context, onChange);
    });
    const policy = hasRole("engineer")
      ? t("Only an engineer replaces an active model. Monitoring continues during the change.")
      : t("Training and activating models needs the role Engineer.");
    render(
      root,
      trainerWarning(models),
      div("row toolbar", paragraph(policy, "note"), div("tools", importButton(context.furnace, onChange))),
      div("halves", panels),
      recordPanels(pages, context, host.setQuery),
    );
  }

  return Object.assign(page, { update, leave: () => healthByKind.forEach((health) => health.leave()) });
}
