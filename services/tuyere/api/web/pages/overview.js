// Every furnace at a glance, each always in the same place.

import { get } from "../api.js";
import { div, element, link, paragraph, render } from "../dom.js";
import { toIso, toSeconds } from "../format.js";
import { modelsUrl } from "../models/labels.js";
import { furnaceCard } from "../overview/card.js";
import { LOOK_BACK } from "../overview/sparkline.js";
import { loadTags, tagsOf } from "../tags.js";
import { t } from "../text.js";
import { panel } from "../widgets.js";

const MOST_DRAWN = 6;
const MOST_DETAILED = 12;

const sizeFor = (count) => (count === 1 ? "one" : count <= 4 ? "few" : count <= MOST_DETAILED ? "some" : "many");

export default function mount(root, { reload }) {
  let hours = new Map();
  let loadedFor;

  function update(context) {
    const { furnaces } = context.overview;
    const latest = JSON.stringify(
      furnaces.map(({ id, status }) => [id, status.last_hour?.time, status.last_hour?.index]),
    );
    if (loadedFor && latest !== loadedFor) reload();
    loadedFor = latest;
    if (!furnaces.length) return render(root, welcome());
    const cards = furnaces.map((furnace) =>
      furnaceCard({ ...context, furnace, ...tagsOf(furnace.id) }, hours.get(furnace.id)),
    );
    render(root, div(`cards ${sizeFor(furnaces.length)}`, cards), modelless(furnaces));
  }

  async function load({ overview: { furnaces } }, signal) {
    async function recent({ id, status }) {
      const end = toSeconds(status.last_hour.time);
      return [
        id,
        (await get(`/furnaces/${id}/hours`, { start: toIso(end - LOOK_BACK - 1), end: toIso(end) }, { signal })).hours,
      ];
    }
    const drawn = furnaces.length > MOST_DRAWN ? [] : furnaces.filter(({ status }) => status.last_hour);
    hours = new Map(await Promise.all(drawn.map(recent)));
    // One at a time, lest the overview's own request have to queue behind them.
    if (furnaces.length <= MOST_DETAILED) for (const { id } of furnaces) await loadTags(id, signal);
  }

  return { update, load, refreshS: 60 };
}

const step = (text, ...commands) =>
  div(
    "stack step",
    paragraph(text),
    commands.map((command) => element("code", {}, command)),
  );
const FITS = ["tuyere monitor fit FILE --out monitor.model", "tuyere status fit FILE --out status.model"];

const welcome = () =>
  panel(
    { title: t("No furnaces yet"), className: "welcome" },
    step(t("To watch a simulated furnace:"), "tuyere demo"),
    step(
      t(
        "To browse your own history, fit the models and replay it into this server's data folder. The furnace then appears here by itself.",
      ),
      ...FITS,
      "tuyere replay FILE --monitor-model monitor.model --status-model status.model --data-dir FOLDER",
    ),
  );

const modelless = (furnaces) =>
  furnaces.every(({ monitor, status }) => !monitor.model && !status.model) &&
  panel(
    { title: t("No models yet"), className: "welcome" },
    step(t("Nothing is judged until a furnace has models. Its Models page says when the first will come.")),
    div(
      "row step",
      furnaces.map((furnace) => link(modelsUrl(furnace), t("Models of {name}", furnace), "button")),
    ),
  );
