// The picture of the furnace: its section, with the values where they are measured.

import { get } from "../api.js";
import { div, element, paragraph, persistent, render, svgElement } from "../dom.js";
import { formatDateTime, toSeconds } from "../format.js";
import { drawing } from "../picture/drawing.js";
import { drawLeaders } from "../picture/leaders.js";
import { marksOf, tagsShowing } from "../picture/marks.js";
import { sideColumn, singleColumn } from "../picture/panels.js";
import { placesOf } from "../picture/places.js";
import { tileLegend } from "../picture/tiles.js";
import { describeValues, isOffBlast } from "../picture/values.js";
import { formatList, t } from "../text.js";
import { disconnectedPanel, loadingMessage } from "../widgets.js";

// In pixels. On a narrower page, all the values stand on one side of the drawing.
const MIN_WIDTH_FOR_SIDES = 980;
// Few values are written larger, and many smaller, so that they fill a wall display and fit on it.
const FEW_VALUES = 24;
const MANY_VALUES = 48;

export default function mount(root, { getContext }) {
  const leaders = persistent(svgElement("svg", { class: "leaders", "aria-hidden": "true" }));
  let latest = null;

  async function load(context, signal) {
    latest = { ...(await get(`/furnaces/${context.furnace.id}/latest`, {}, { signal })), context };
  }

  function update(context) {
    if (!latest) return render(root, context.disconnected ? disconnectedPanel(t("Picture")) : loadingMessage());
    if (!placesOf(context).length) return render(root, paragraph(noPictureText(context), "panel empty"));
    const hasSides = root.clientWidth >= MIN_WIDTH_FOR_SIDES;
    render(root, picture(latest, hasSides && leaders, context));
    if (hasSides) drawLeaders(leaders, root);
  }

  const onResize = () => update(getContext());
  addEventListener("resize", onResize);
  return { load, update, leave: () => removeEventListener("resize", onResize) };
}

const noPictureText = ({ tags }) =>
  tags.size
    ? t("There is no picture, because none of these tags is a known furnace tag.")
    : t("This furnace has no readings yet.");

/** With `leaders`, the values stand on both sides of the drawing. */
function picture(latest, leaders, context) {
  const marks = marksOf(context);
  const isShownBy = (tags) => (signal) => tagsShowing(signal, tags).length > 0;
  // A balance needs a good gas analyser, so some furnaces never get one. That is no fault to show for ever.
  const hasValues = ({ name, derived }) =>
    !derived || name in latest.usual || latest.readings.some(({ tag }) => tag === name);
  const places = placesOf(context, hasValues).map((place) => ({
    ...place,
    marks: marks.filter(({ signals }) => signals.some(isShownBy(place.tags))),
  }));
  const tags = places.flatMap((place) => place.tags);
  const values = describeValues(tags, latest, marks, context);
  const stamp = stampOf(values, latest, context);
  const figure = div(
    stamp ? "furnace idle" : "furnace",
    drawing(places, values, { isBlowing: !stamp }, context),
    stamp && element("p", { className: "stamp", dataset: { tone: stamp.tone } }, `${stamp.sign} ${stamp.headline}`),
  );
  const side = (name) => sideColumn(name, places, values, context);
  const parts = leaders
    ? [side("left"), figure, side("right"), leaders]
    : [figure, singleColumn(places, values, context)];
  const elsewhere = marks.flatMap(({ signals }) => signals).filter((signal) => !isShownBy(tags)(signal));
  const size = (tags.length <= FEW_VALUES && "few") || (tags.length >= MANY_VALUES && "many");
  const className = ["picture", leaders && "with-sides", size].filter(Boolean).join(" ");
  return [div(className, parts), footer([...new Set(elsewhere)], latest, context)];
}

/** What is written across the furnace when its readings do not show it running now. */
function stampOf(values, latest, context) {
  const stamp = (tone, sign, headline) => ({ tone, sign, headline });
  if (context.disconnected) return stamp("unknown", "?", t("NO CONNECTION"));
  if ([...values.values()].some(({ isCurrent, isSample }) => isCurrent && !isSample)) {
    return isOffBlast(latest, context) && stamp("quiet", "–", t("OFF BLAST"));
  }
  const isReplay = context.furnace.source === "replay";
  return isReplay ? stamp("quiet", "–", t("HISTORY, NOT LIVE")) : stamp("unknown", "?", t("STALE DATA"));
}

/** The time is for a printed page, which has no clock. */
function footer(elsewhere, latest, { label, zone }) {
  const time = toSeconds(latest.context.furnace.data.last_reading_at);
  const signals = formatList(elsewhere.map(label));
  return element(
    "footer",
    { className: "picture-footer" },
    tileLegend(),
    signals && paragraph(t("Also abnormal, but not in the picture: {signals}", { signals }), "caveat"),
    time > 0 && paragraph(t("Readings up to {time}", { time: formatDateTime(time, zone) }), "note"),
  );
}
