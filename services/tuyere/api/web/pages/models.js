// A furnace's models: which are in service, how they are doing, and what is to be decided.

import { get } from "../api.js";
import { div, paragraph, render } from "../dom.js";
import { importButton } from "../models/actions.js";
import { createHealth } from "../models/health.js";
import { followJobs, trainerWarning } from "../models/jobs.js";
import { KINDS } from "../models/labels.js";
import { RECORDS, recordPanels } from "../models/records.js";
import { servicePanel } from "../models/service.js";
import { hasRole } from "../session.js";
import { t } from "../text.js";

const PAGE = 8;

export default function mount(root, tools) {
  const healths = Object.fromEntries(KINDS.map((kind) => [kind, createHealth(kind)]));
  let models, pages;

  const { load, done, jobs, refreshS } = followJobs(tools, async (context, signal) => {
    const ask = (path, query) => get(`/furnaces/${context.furnace.id}/${path}`, query, { signal });
    const page = async (name) => [name, await ask(name, { limit: PAGE, cursor: context.route.query.get(name) })];
    const [survey, ...lists] = await Promise.all([ask("models"), ...RECORDS.map(page)]);
    [models, pages] = [survey, Object.fromEntries(lists)];
    for (const kind of KINDS) healths[kind].draw(models[kind].health, context);
  });

  function update(context) {
    if (!models) return render(root, paragraph(t("Loading…"), "empty"));
    const service = (kind) =>
      servicePanel(
        kind,
        { models, jobs: jobs().filter((job) => job.kind === kind), health: healths[kind] },
        context,
        done,
      );
    const policy = hasRole("engineer")
      ? t("A model in service is only ever replaced by an engineer. The furnace stays watched meanwhile.")
      : t("Training and activating models needs the role Engineer.");
    render(
      root,
      trainerWarning(models),
      div("row toolbar", paragraph(policy, "note"), div("tools", importButton(context.furnace, done))),
      div("halves", KINDS.map(service)),
      recordPanels(pages, context, tools.setQuery),
    );
  }

  return {
    load,
    update,
    leave: () => KINDS.forEach((kind) => healths[kind].leave()),
    get refreshS() {
      return refreshS();
    },
  };
}
