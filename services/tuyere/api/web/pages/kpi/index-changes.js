// What moved the index in the current hour: the largest changes, in index points.

import { barList } from "../../charts/bars.js";
import { factorName, statusState } from "../../charts/targets.js";
import { element, paragraph } from "../../dom.js";
import { HOUR, formatIndex, formatMinute, toSeconds } from "../../format.js";
import { t } from "../../text.js";
import { panel } from "../../widgets.js";
import { noValueText } from "./tiles.js";

const MOST_FACTORS = 4;
const MOST_PARAMETERS = 5;
const LEAST_POINTS = 0.05; // any less would read as 0.0
// A quiet hour's changes must not fill the bars.
const LEAST_SCALE = 10;

const signed = (value) => `${value < 0 ? "−" : "+"}${formatIndex(Math.abs(value))}`;

const largest = (changes, most, name) =>
  Object.entries(changes)
    .filter(([, change]) => Math.abs(change) >= LEAST_POINTS)
    .sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]))
    .slice(0, most)
    .map(([key, change]) => [name(key), change, signed(change)]);

export function indexChangesPanel(context) {
  const { furnace, label } = context;
  const state = statusState(context);
  const hour = furnace.status.last_hour;
  const framed = (note, ...content) => panel({ title: t("What moved the index"), note, className: "moved" }, content);
  if (state !== "graded") return framed(null, paragraph(noValueText(state), "empty"));
  if (!hour.change) return framed(null, paragraph(t("The hour before has no index to compare with."), "empty"));

  const { index, factors, parameters } = hour.change;
  const time = formatMinute(toSeconds(hour.time) - HOUR, furnace);
  const lists = [
    [t("By factor"), largest(factors, MOST_FACTORS, (name) => factorName(name, context))],
    [t("By parameter"), largest(parameters, MOST_PARAMETERS, label)],
  ];
  const least = Math.max(LEAST_SCALE, ...lists.flatMap(([, items]) => items.map(([, change]) => Math.abs(change))));
  return framed(
    Math.abs(index) < LEAST_POINTS
      ? t("Unchanged since {time}", { time })
      : t("{change} points since {time}", { change: signed(index), time }),
    lists.map(
      ([title, items]) =>
        items.length > 0 && [element("h3", { className: "note" }, title), barList(items, { signed: true, least })],
    ),
  );
}
