// The last cast, always with its age, and where its silicon and temperature are heading.

import { TARGETS, baselineForecasts, currentForecast, describeTarget, statusState } from "../../charts/targets.js";
import { element, paragraph } from "../../dom.js";
import { formatAge, formatMinute, toSeconds } from "../../format.js";
import { formatList, t } from "../../text.js";
import { panel, table } from "../../widgets.js";
import { OLD_ANALYSIS, dueTime } from "./tiles.js";

const THERMAL = TARGETS.filter((target) => target !== "index");
const MOST_OTHERS = 4;
const SYMBOLS = { hot_metal_s: "[S]", hot_metal_ti: "[Ti]", hot_metal_v: "[V]" };

export const hasCasts = ({ last_cast, status }) =>
  Object.keys(last_cast).length > 0 || status.targets.some(({ target }) => THERMAL.includes(target));

export function castPanel(context) {
  const { furnace, now } = context;
  const cast = furnace.last_cast;
  const measure = (tag) => ({
    tag,
    ...describeTarget(tag, context),
    sample: cast[tag],
    made: currentForecast(context, tag),
  });
  const measures = THERMAL.map(measure).filter(({ sample, made }) => sample || made);
  const others = Object.keys(cast)
    .filter((tag) => !THERMAL.includes(tag))
    .slice(0, MOST_OTHERS)
    .map(measure);
  const sampled = Math.max(...Object.values(cast).map(({ sampled_at }) => toSeconds(sampled_at)));
  const issued = measures.find(({ made }) => made)?.made;
  const forecastBy = (method) =>
    formatList(measures.filter(({ made }) => made?.method === method).map(({ name }) => name));
  const unchanged = forecastBy("no_change");
  const averaged = forecastBy("trailing_mean");

  function last({ sample, text }) {
    if (!sample) return "–";
    const time = toSeconds(sample.sampled_at);
    const old = statusState(context) === "stale" || now - time > OLD_ANALYSIS;
    const value = old ? t("was {value}", { value: text(sample.value) }) : element("strong", {}, text(sample.value));
    return [value, paragraph(formatAge(time, now), "note")];
  }

  const forecast = ({ made, text }) =>
    made
      ? [
          element("strong", {}, text(made.value)),
          paragraph(t("{low} to {high}", { low: text(made.low), high: text(made.high) }), "note"),
        ]
      : "–";

  // Each guess, such as "Recent mean 0.47 %, 1490 °C".
  const guesses = new Map();
  for (const { made, text, unit } of measures.filter(({ made }) => made)) {
    for (const [name, value] of baselineForecasts(made))
      guesses.set(name, [...(guesses.get(name) ?? []), `${text(value)} ${unit}`]);
  }

  const columns = [
    {
      header: element("span", { className: "unseen" }, t("Name")),
      cell: ({ name, unit }) => [name, " ", element("span", { className: "note" }, unit)],
    },
    { header: t("Sampled"), cell: last, className: "number" },
    issued && {
      header: t("For {time}, with 90% band", { time: dueTime(issued, context) }),
      cell: forecast,
      className: "number",
    },
  ];
  const other = ({ tag, name, unit, text, sample }) => `${SYMBOLS[tag] ?? name} ${text(sample.value)} ${unit}`.trim();
  const analysed = Math.min(...others.map(({ sample }) => toSeconds(sample.sampled_at)));
  return panel(
    {
      title: t("Last cast"),
      note: sampled > 0 && `${formatMinute(sampled, furnace)}, ${formatAge(sampled, now)}`,
      className: "cast",
    },
    table(columns.filter(Boolean), measures, { empty: !others.length && t("No analysis has arrived.") }),
    guesses.size > 0 &&
      element(
        "p",
        { className: "guesses note" },
        [...guesses].map(([name, values]) => element("span", {}, `${name} ${formatList(values)}`)),
      ),
    others.length > 0 &&
      element(
        "p",
        { className: "others note" },
        [...others.map(other), formatAge(analysed, now)].map((text) => element("span", {}, text)),
      ),
    unchanged && paragraph(t("Assumes “no change” for {names}", { names: unchanged }), "caveat"),
    averaged && paragraph(t("Assumes the recent mean for {names}", { names: averaged }), "caveat"),
  );
}
