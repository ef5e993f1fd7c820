// The page that requests a training. In its URL, `kind` chooses the kind, and `like` copies a version's choices.

import { get } from "../api.js";
import { div, paragraph, render } from "../dom.js";
import { versionPath } from "../models/actions.js";
import { trainerWarning } from "../models/jobs.js";
import { findKind, installedKinds } from "../models/kinds.js";
import { modelsLink } from "../models/labels.js";
import { createTrainingForm } from "../models/training-form.js";
import { t } from "../text.js";
import { loadingMessage } from "../widgets.js";

async function initialRequest({ furnace, route: { query } }, signal) {
  const like = /^\w+$/.test(query.get("like") ?? "") && query.get("like");
  const version = like && (await get(versionPath(furnace, like), {}, { signal }));
  if (version?.order && findKind(version.kind)) return version.order;
  return { kind: (findKind(query.get("kind")) ?? installedKinds()[0]).name };
}

export default function mount(root, host) {
  let models;
  let form;

  async function load(context, signal) {
    if (form) return form.load(signal);
    const request = await initialRequest(context, signal);
    models = await get(`/furnaces/${context.furnace.id}/models`, {}, { signal });
    signal.throwIfAborted();
    if (!models.kinds[request.kind].period) return;
    form = createTrainingForm(host, models, request);
    update(context);
    host.reload();
  }

  function update({ furnace }) {
    if (!models) return render(root, loadingMessage());
    const noData = paragraph(t("This furnace has no stored readings to train on."), "empty");
    render(root, trainerWarning(models), form?.root ?? [noData, div("row", modelsLink(furnace))]);
  }

  return { load, update, leave: () => form?.leave(), refreshS: 10 };
}
