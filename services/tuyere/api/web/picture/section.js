// The fixed parts of the furnace's section. It is a sketch of any furnace, and not to scale.
//
// x is 0 on the furnace's axis, and y runs down from 0 to HEIGHT.

import { svgElement } from "../dom.js";
import { t } from "../text.js";

export const HALF_WIDTH = 235;
export const HEIGHT = 800;
export const THROAT = { radius: 88, top: 196 };

// The inside of the wall as `[radius, y]`: the top cone, throat, stack, belly, bosh and hearth.
const PROFILE = [
  [30, 150],
  [THROAT.radius, THROAT.top],
  [THROAT.radius, 280],
  [136, 490],
  [136, 535],
  [114, 620],
  [114, 762],
];
const WALL = 15;
const LAYER_DEPTH = 30;
const MELTING_Y = 545;

export const path = (className, d) => svgElement("path", { class: className, d });
export const group = (className, ...children) => svgElement("g", { class: className }, children);
export const text = (className, x, y, content) => svgElement("text", { class: className, x, y }, content);
export const circle = (className, cx, cy, r) => svgElement("circle", { class: className, cx, cy, r });

/** A pipe is a wide line with a narrower one on it. The lines of one call join. */
export const pipe = (className, d) => group(`pipe ${className}`, path("outer", d), path("inner", d));

const mirrored = (draw) => [draw(), svgElement("g", { transform: "scale(-1 1)" }, draw())];

function outline(points) {
  const left = points.toReversed().map(([radius, y]) => [-radius, y]);
  return `M${[...points, ...left].join("L")}Z`;
}

export function vessel() {
  const outside = PROFILE.slice(0, -1).map(([radius, y], i) => [radius + WALL, i < 2 ? y - WALL / 2 : y]);
  return [
    path("lining", outline([...outside, [134, 662], [134, 790]])),
    path("inside", outline(PROFILE)),
    path("ground", "M-205 791H205"),
    svgElement("clipPath", { id: "inside-furnace" }, path("", outline(PROFILE))),
  ];
}

/** The hopper on top, and the chute that spreads the burden. */
export const chargingGear = () =>
  path("steel", "M-24 62H24V100L8 120V132H20V150H4V160L30 178L26 184L-4 165V150H-20V132H-8V120L-24 100Z");

/** The burden, from its surface at the wall down. Its layers dip towards the axis. */
export function burden(className, surfaceY) {
  const layerAt = (y) => `M-140 ${y}H-70L0 ${y + 16}L70 ${y}H140`;
  const count = Math.floor((MELTING_Y - surfaceY) / LAYER_DEPTH);
  const layers = Array.from({ length: count }, (_, i) => layerAt(surfaceY + (i + 0.75) * LAYER_DEPTH));
  return svgElement(
    "g",
    { class: className, "clip-path": "url(#inside-furnace)" },
    path("burden", `${layerAt(surfaceY)}V765H-140Z`),
    path("layers", layers.join("")),
    path("coke", "M-140 590C-60 570 -60 455 0 455S60 570 140 590V765H-140Z"),
    path("melting", "M-140 590C-60 570 -60 455 0 455S60 570 140 590"),
    path("surface", layerAt(surfaceY)),
  );
}

/** The cooling staves in the wall. */
export const staves = (className) =>
  group(className, mirrored(() => path("staves", "M96.5 284L143.5 489V536L123 616")));

/** The hot blast main, and the bustle pipe that rings the bosh. This part is behind the furnace. */
export const blastMain = (className) => pipe(`main ${className}`, `M${-HALF_WIDTH} 572H186`);

/** The cut ends of the bustle pipe, and the stocks that lead down from it to the tuyeres. */
export const bustlePipe = (className) =>
  group(
    className,
    mirrored(() => group("", pipe("thin", "M186 572V612L166 644H132"), circle("steel", 186, 572, 20))),
  );

/** The tuyeres with their lances, and the raceways while the furnace is blowing. */
export function tuyeres(className, { isBlowing, hasCoal }) {
  const raceway = () => path("raceway", "M104 644C92 656 62 656 60 634C59 614 84 606 94 620C99 627 99 637 104 644Z");
  const side = () =>
    group(
      "",
      isBlowing && raceway(),
      hasCoal && path("lance", "M176 672L138 645"),
      path("steel", "M136 635L102 640V648L136 653Z"),
    );
  return group(className, mirrored(side));
}

/** The slag and the metal, the taphole and its runner. */
export const hearth = (className) =>
  group(
    className,
    path("slag", "M-114 684H114V704H-114Z"),
    path("metal", "M-114 704H114V762H-114Z"),
    path("runner", "M-112 750L-140 744L-148 756H-205"),
  );

export function zoneNames() {
  const names = [
    [t("throat"), 110, 262],
    [t("stack"), 132, 360],
    [t("belly"), 158, 518],
    [t("bosh"), 138, 610],
    [t("hearth"), 142, 775],
  ];
  return [...names.map(([name, x, y]) => text("zone", x, y, name)), text("zone", -205, 784, t("taphole"))];
}
