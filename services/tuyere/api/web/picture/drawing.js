// The drawing of the furnace, with its own uptakes and rods, its main values, and the marks of alarms.
//
// It only repeats the tiles, so screen readers and the keyboard skip it.

import { svgElement } from "../dom.js";
import { clamp, sum } from "../math.js";
import { furnaceUrl } from "../router.js";
import { t } from "../text.js";
import { memberNumber, membersOf } from "./places.js";
import * as section from "./section.js";
import { HALF_WIDTH, HEIGHT, THROAT, circle, group, path, pipe, text } from "./section.js";
import { arrowOf } from "./values.js";

// Any more do not fit in the drawing, and have only their tiles.
const MAX_UPTAKES = 8;
const MAX_RODS = 4;
const UNITS_PER_METRE = 20;
const MAX_DEPTH_M = 3.3;
const PLAIN_DEPTH_M = 1.5;

// The values that are written in the furnace: the first of each list that the plant has.
const mainValues = () => [
  { y: 388, names: { pressure_drop: t("Pressure drop"), permeability: t("Permeability") } },
  { y: 556, names: { blast_volume: t("Blast volume"), blast_pressure: t("Blast pressure") } },
  { y: 640, width: 108, names: { flame_temperature: t("Flame"), blast_temperature: t("Hot blast") } },
  { y: 732, names: { hot_metal_temperature: t("Hot metal"), hot_metal_si: "[Si]" } },
];

const toneClass = (mark) => (mark ? `marked ${mark.tone}` : "");

export function drawing(places, values, { isBlowing }, context) {
  const tone = (name) => toneClass(places.find((place) => place.name === name)?.marks[0]);
  const rods = family("stockline", values, MAX_RODS);
  const viewBox = [-HALF_WIDTH, 0, 2 * HALF_WIDTH, HEIGHT].join(" ");
  return svgElement(
    "svg",
    { class: "drawing", viewBox, "aria-hidden": "true" },
    section.blastMain(tone("blast")),
    uptakes(family("top_temperature", values, MAX_UPTAKES), tone("uptakes"), tone("top-gas"), context),
    section.vessel(),
    section.burden(tone("stack"), surfaceY(rods)),
    section.chargingGear(),
    section.staves(tone("cooling")),
    section.hearth(tone("metal")),
    section.bustlePipe(tone("blast")),
    section.tuyeres(tone("tuyeres"), { isBlowing, hasCoal: values.has("coal_injection") }),
    section.zoneNames(),
    rods.map((value, i) => rod(value, spread(i, rods.length, 62), context)),
    mainValues().map((spot) => mainValue(spot, values, context)),
    places.map(point),
  );
}

/** The values of a family's members, each with its number. A plant that has none may still send their mean. */
function family(name, values, most) {
  const members = membersOf(name, [...values.keys()]).slice(0, most);
  const tags = members.length || !values.has(name) ? members : [name];
  return tags.map((tag) => ({ ...values.get(tag), number: memberNumber(tag, name) }));
}

/** The x of one of several things that stand evenly from `-reach` to `reach`. */
const spread = (i, count, reach) => (count > 1 ? reach * ((2 * i) / (count - 1) - 1) : -reach);

/** The uptakes stand on both sides of the hopper, and join in the downcomer. */
function uptakes(values, tone, topGasTone, context) {
  const count = Math.max(values.length, 2);
  const onLeft = Math.ceil(count / 2);
  const gap = Math.min(68, 160 / onLeft);
  const xOf = (i) => (i - onLeft + 0.5) * gap + (i < onLeft ? -28 : 28);
  const xs = Array.from({ length: count }, (_, i) => xOf(i));
  const risers = xs.map((x) => `M${Math.sign(x) * 50 + x / 6} 184L${x} ${150 - Math.abs(x) / 8}V26`);
  const size = { width: Math.min(gap - 3, 60), small: gap < 50 };
  return group(
    "",
    pipe(tone, `${risers.join("")}M${xs[0] - 9} 26H${xs.at(-1)}V40`),
    pipe(topGasTone, `M${xs[0] - 8} 26H-188L-224 74V120`),
    values.map((value, i) => plate(value, { ...size, x: xs[i], y: 84, caption: captionOf(value, context) }, context)),
  );
}

const captionOf = ({ number, tag }, { unit }) => (number >= 0 ? String(number) : unit(tag));

const depthY = (depth) => THROAT.top + 6 + UNITS_PER_METRE * clamp(depth, 0, MAX_DEPTH_M);

const isMeasured = ({ state }) => ["current", "off-blast", "replayed"].includes(state);

/** A rod that is raised for a charge is above the burden, so the surface is at least as deep as is usual. */
function surfaceY(rods) {
  const depths = rods.filter(isMeasured).map(({ value, usual }) => Math.max(value, usual ? 0.7 * usual[1] : 0));
  return depthY(depths.length ? sum(depths) / depths.length : PLAIN_DEPTH_M);
}

/** A rod hangs to its depth, if that is known. Its value is written under the throat. */
function rod(value, x, context) {
  const y = isMeasured(value) ? depthY(value.value) : THROAT.top;
  return group(
    toneClass(value.mark),
    path("rod", `M${x} ${THROAT.top - 10}V${y - 9}`),
    path("weight", `M${x - 4} ${y - 11}h8l2 11h-12Z`),
    plate(value, { x, y: 288, width: 40, small: true, caption: captionOf(value, context) }, context),
  );
}

function mainValue({ y, width = 150, names }, values, context) {
  const tag = Object.keys(names).find((name) => values.has(name));
  return tag && plate(values.get(tag), { x: 0, y, width, caption: names[tag], unit: context.unit(tag) }, context);
}

/** A value on a plate, which links to its trend. One that is old or faulty is not written here. */
function plate(value, { x, y, width, small, caption, unit }, { furnace }) {
  const { tag, state, mayPause, mark } = value;
  const height = small ? 38 : 48;
  const isUnknown = ["old", "missing"].includes(state) && !mayPause;
  const sign = state === "faulty" ? "◇" : isUnknown ? "?" : "–";
  const className = ["plate", state, isUnknown && "unknown", small && "small", toneClass(mark)];
  const content = isMeasured(value) ? value.format(value.value) : sign;
  const href = furnaceUrl(furnace.id, "parameters", { tag });
  const top = y - height / 2;
  return svgElement(
    "a",
    { href, tabindex: -1, class: className.filter(Boolean).join(" "), "data-key": tag },
    svgElement("rect", { x: x - width / 2, y: top, width, height, rx: 4 }),
    text("caption", x, top + 15, [mark && mark.sign, caption, arrowOf(value)].filter(Boolean).join(" ")),
    svgElement(
      "text",
      { class: "number", x, y: top + height - 8 },
      content,
      unit && isMeasured(value) && svgElement("tspan", { class: "unit" }, ` ${unit}`),
    ),
  );
}

/** A place's point is a dot, or the sign of the most urgent mark there. */
function point({ name, point: [x, y], marks: [mark] }) {
  return svgElement(
    "g",
    { class: `point ${toneClass(mark)}`, "data-key": name },
    circle("", x, y, mark ? 15 : 4.5),
    mark && text("", x, y + 6, mark.sign),
  );
}
