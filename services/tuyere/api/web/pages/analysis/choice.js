// What the Analysis page's URL asks for. Apart from `show`, `figure` and `view`, its parameters are the API's.

import { MAX_ANALYSED_TAGS } from "/constants.js";
import { button, element } from "../../dom.js";
import { nameAndUnit } from "../../format.js";
import { setQuery } from "../../router.js";
import { t } from "../../text.js";
import { select } from "../../widgets.js";
import { selectedTags } from "../parameters/selection.js";

export const INDEX = "index";
// A result first, since the first tag is the one to explain, and then what operators set.
const DEFAULT_TAGS = [
  "hot_metal_si",
  "blast_volume",
  "blast_temperature",
  "oxygen_flow",
  "coal_injection",
  "top_pressure",
  "pressure_drop",
  "gas_utilisation",
];
const TAG_COUNTS = { usual: 5, most: MAX_ANALYSED_TAGS };

// The picker draws its list again whenever it is given another Map.
const tagsWithIndex = new WeakMap();

/** Add the `choice` to a view, and the index to its tags. */
export function withChoice(plainView, kinds) {
  const view = withIndex(plainView);
  const { query } = view.route;
  const defaults = DEFAULT_TAGS.filter((name) => view.tags.get(name)?.stored);
  const named = query.has("tag") || defaults.length < 2 ? selectedTags(view, TAG_COUNTS) : defaults;
  const tags = named.filter((name) => view.tags.has(name));
  const oneOf = (name, choices) => (choices.includes(query.get(name)) ? query.get(name) : choices[0]);
  const y = oneOf("y", tags);
  const others = tags.filter((name) => name !== y);
  const choice = {
    show: oneOf("show", kinds),
    tags,
    unknownTags: view.tags.size ? named.filter((name) => !view.tags.has(name)) : [],
    y,
    x: oneOf("x", others),
    grades: query.getAll("grade"),
    shifts: query.getAll("shift"),
    ranges: query.getAll("range"),
    keepStoppages: query.get("keep_stoppages") === "true",
    keepDrift: query.get("keep_drift") === "true",
    step: query.get("step"),
    lag: query.get("lag") ?? "0",
    by: query.get("by") ?? "day",
    figure: query.get("figure"),
  };
  return { ...view, choice };
}

function withIndex(view) {
  const { tags, label, unit } = view;
  // A charge's value in a step is the sum of that hour's charges.
  const hourlyUnit = (tag) => (tags.get(tag)?.kind === "charge" ? `${unit(tag)}/h` : unit(tag));
  if (!tags.size || tags.has(INDEX)) return { ...view, unit: hourlyUnit };
  if (!tagsWithIndex.has(tags)) {
    tagsWithIndex.set(tags, new Map([...tags, [INDEX, { name: INDEX, label: "Status index", stored: true }]]));
  }
  const labelOf = (tag) => (tag === INDEX ? t("Status index") : label(tag));
  return { ...view, tags: tagsWithIndex.get(tags), label: labelOf, unit: hourlyUnit };
}

export const commonQuery = ({ tags, grades, shifts, ranges, step, keepStoppages }) => ({
  tag: tags,
  grade: grades,
  shift: shifts,
  range: ranges,
  step,
  keep_stoppages: keepStoppages,
});

export const tagTitle = (tag, { label, unit }) => nameAndUnit(label(tag), unit(tag));

/** A labelled menu that sets one parameter of the URL. An empty value removes it. */
export function queryMenu(label, name, options, selected) {
  const onchange = ({ target }) => setQuery({ [name]: target.value || null });
  const menu = select({ onchange, ariaLabel: label }, options, selected);
  return element("label", { className: "row", dataset: { key: name } }, label, menu);
}

export function tagMenu(label, name, tags, view) {
  const options = tags.map((tag) => [tag, view.label(tag)]);
  return options.length > 0 && queryMenu(label, name, options, view.choice[name]);
}

/** A button that is pressed until the URL's flag `name` says to keep what the button takes out. */
export const takeOutButton = (text, name, isKept) =>
  button(text, () => setQuery({ [name]: isKept ? null : "true" }), { ariaPressed: String(!isKept) });
