// The panels beside the drawing. Each has one place's values, and names the alarms and cautions that point there.

import { div, element, inline, link } from "../dom.js";
import { describeHearth, hasHearthModel, stateBadge } from "../hearth/state.js";
import { furnaceUrl } from "../router.js";
import { formatList, lowerFirst, t } from "../text.js";
import { icon } from "../widgets.js";
import { tagsShowing } from "./marks.js";
import { HEIGHT } from "./section.js";
import { tile } from "./tiles.js";

const TILE_EM = 19;

/** All the places in one column, from the top of the furnace down. */
export function singleColumn(places, values, context) {
  const panels = places.map((place) => placePanel(place, values, context));
  return div("places", panels);
}

/** The places on one side. Spare height is shared as it is between their points, so each stands near its own. */
export function sideColumn(side, places, values, context) {
  const own = places.filter((place) => place.side === side);
  const heights = [0, ...own.map(({ point: [, y] }) => y), HEIGHT];
  const space = (i) => element("div", { style: { flexGrow: heights[i + 1] - heights[i] } });
  const panels = own.map((place, i) => {
    const style = { width: `${TILE_EM * place.tags.length}em` };
    return [space(i), placePanel(place, values, context, style)];
  });
  return div(`places ${side}`, panels, space(own.length));
}

function placePanel({ name, title, tags, marks }, values, context, style = {}) {
  const note = markNote(marks, tags, context);
  const hearth = name === "metal" && hearthLink(context);
  const tiles = tags.map((tag) => tile(values.get(tag), context));
  return element(
    "section",
    { className: "place", ariaLabel: title(), dataset: { key: name }, style },
    element("header", {}, element("h2", {}, title()), marks.map(markLabel), note, hearth),
    element("ul", {}, tiles),
  );
}

/** The hearth model's state, which leads to its advice. */
function hearthLink(context) {
  if (!hasHearthModel(context.furnace)) return null;
  const content = [t("Hearth"), " ", stateBadge(describeHearth(context))];
  return link(furnaceUrl(context.furnace.id, "hearth"), content, "to-hearth");
}

const markLabel = ({ tone, sign, name }) =>
  element("strong", { className: "mark", dataset: { tone } }, icon(`${sign} `), name);

/** Says why a marked value may be inside its usual range: the monitor watches something else. */
function markNote(marks, tags, { label }) {
  const isOwnSignal = (signal) => !tags.includes(signal) && tagsShowing(signal, tags).length > 0;
  const isForWind = ({ tag, usual_at_full_wind }) => tags.includes(tag) && usual_at_full_wind != null;
  const own = new Set(marks.flatMap(({ signals }) => signals.filter(isOwnSignal)));
  const notes = [...own].map((signal) => lowerFirst(label(signal)));
  if (marks.some(({ clues }) => clues.some(isForWind))) notes.push(t("allowing for the wind"));
  return notes.length > 0 && inline("note", formatList(notes));
}
