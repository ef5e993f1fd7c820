// Asking for a model. The parameter `kind` chooses its kind, and `like` begins with a version's choices.

import { get } from "../api.js";
import { div, paragraph, render } from "../dom.js";
import { versionPath } from "../models/actions.js";
import { trainerWarning } from "../models/jobs.js";
import { KINDS, modelsLink } from "../models/labels.js";
import { createOrderForm } from "../models/order-form.js";
import { t } from "../text.js";

async function firstOrder({ furnace, route: { query } }, signal) {
  const like = /^\w+$/.test(query.get("like") ?? "") && query.get("like");
  const version = like && (await get(versionPath(furnace, like), {}, { signal }));
  return version?.order ?? { kind: KINDS.find((kind) => kind === query.get("kind")) ?? KINDS[0] };
}

export default function mount(root, tools) {
  let models, form;

  async function load(context, signal) {
    if (form) return form.load(signal);
    const [survey, order] = await Promise.all([
      get(`/furnaces/${context.furnace.id}/models`, {}, { signal }),
      firstOrder(context, signal),
    ]);
    signal.throwIfAborted();
    models = survey;
    if (!models[order.kind].period) return;
    form = createOrderForm(tools, models, order);
    update(context);
    tools.reload();
  }

  function update({ furnace }) {
    if (!models) return render(root, paragraph(t("Loading…"), "empty"));
    const nothing = [
      paragraph(t("This furnace has no stored readings to train on."), "empty"),
      div("row", modelsLink(furnace)),
    ];
    render(root, trainerWarning(models), form?.root ?? nothing);
  }

  return { load, update, leave: () => form?.leave(), refreshS: 10 };
}
