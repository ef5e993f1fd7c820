// A card for every furnace. The order is fixed, so that each furnace is always in the same place.

import { get } from "../api.js";
import { div, element, link, paragraph, render } from "../dom.js";
import { toSeconds } from "../format.js";
import { hasHearthModel } from "../hearth/state.js";
import { modelsUrl } from "../models/labels.js";
import { furnaceCard } from "../overview/card.js";
import { LOOK_BACK } from "../overview/sparkline.js";
import { loadTags, tagsOf } from "../tags.js";
import { t } from "../text.js";
import { toApiSpan } from "../timespan/url.js";
import { panel } from "../widgets.js";

// With more furnaces than these, the cards have no room for a chart, or for the tags' labels.
const MAX_WITH_CHART = 6;
const MAX_WITH_LABELS = 12;

function sizeClass(count) {
  if (count === 1) return "one";
  if (count <= 4) return "few";
  return count <= MAX_WITH_LABELS ? "some" : "many";
}

export default function mount(root, { reload }) {
  let hours = new Map();
  let lastHoursKey;

  function update(context) {
    const { furnaces } = context.overview;
    const key = JSON.stringify(
      furnaces.map(({ id, status: { last_hour } }) => [id, last_hour?.time, last_hour?.index]),
    );
    if (lastHoursKey && key !== lastHoursKey) reload();
    lastHoursKey = key;
    if (!furnaces.length) return render(root, noFurnacesPanel());
    const card = (furnace) => furnaceCard({ ...context, furnace, ...tagsOf(furnace.id) }, hours.get(furnace.id));
    const hasModel = furnaces.some((each) => each.monitor.model || each.status.model || hasHearthModel(each));
    render(root, div(`cards ${sizeClass(furnaces.length)}`, furnaces.map(card)), !hasModel && noModelsPanel(furnaces));
  }

  async function load({ overview: { furnaces } }, signal) {
    async function fetchHours({ id, status }) {
      const end = toSeconds(status.last_hour.time);
      const response = await get(`/furnaces/${id}/hours`, toApiSpan({ start: end - LOOK_BACK - 1, end }), { signal });
      return [id, response.hours];
    }
    const charted = furnaces.length > MAX_WITH_CHART ? [] : furnaces.filter(({ status }) => status.last_hour);
    hours = new Map(await Promise.all(charted.map(fetchHours)));
    // One at a time, so that the overview's request does not have to wait behind them.
    if (furnaces.length <= MAX_WITH_LABELS) for (const { id } of furnaces) await loadTags(id, signal);
  }

  return { update, load, refreshS: 60 };
}

const code = (command) => element("code", {}, command);
const step = (text, ...commands) => div("stack step", paragraph(text), commands.map(code));

const noFurnacesPanel = () =>
  panel(
    { title: t("No furnaces yet"), className: "welcome" },
    step(t("To watch a simulated furnace:"), "tuyere demo"),
    step(
      t(
        "To browse your own history, fit the models and replay it into this server's data folder. The furnace then appears here by itself.",
      ),
      "tuyere monitor fit FILE --out monitor.model",
      "tuyere status fit FILE --out status.model",
      "tuyere hearth fit FILE --out hearth.model",
      "tuyere replay FILE --model monitor.model --model status.model --model hearth.model --data-dir FOLDER",
    ),
  );

function noModelsPanel(furnaces) {
  const advice = t(
    "A furnace is not monitored until it has a model. Its Models page says when the first one will be ready.",
  );
  const links = furnaces.map((furnace) => link(modelsUrl(furnace), t("Models of {name}", furnace), "button"));
  return panel({ title: t("No models yet"), className: "welcome" }, step(advice), div("row step", links));
}
