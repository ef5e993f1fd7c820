// Describes the hearth's present state for every screen. Only a current hour may read as STEADY.

import { HEARTH_KIND } from "/constants.js";
import { element } from "../dom.js";
import { kindStaleText, outagesText } from "../furnace-state.js";
import { t } from "../text.js";
import { icon } from "../widgets.js";

const LOOKS = {
  cold: { tone: "amber", sign: "↓" },
  cooling: { tone: "caution", sign: "↘" },
  steady: { tone: "normal", sign: "→" },
  warming: { tone: "caution", sign: "↗" },
  hot: { tone: "amber", sign: "↑" },
};

export const degrees = (value) => value.toFixed(0);
export const temperatureText = (value) => `${degrees(value)}\u00a0°C`;

export const hasHearthModel = ({ hearth }) => hearth.state !== "no_model";

export const stateName = (state) =>
  ({
    cold: t("COLD"),
    cooling: t("COOLING"),
    steady: t("STEADY"),
    warming: t("WARMING"),
    hot: t("HOT"),
    stale: t("TOO FEW CASTS"),
    off_blast: t("OFF BLAST"),
  })[state];

const unknown = (headline, why) => ({ tone: "unknown", sign: "?", headline, why });
const quiet = (headline, why) => ({ tone: "quiet", sign: "–", headline, why });

/** `{ tone, sign, headline }`. It has `isKnown` if the hearth's figures describe the present, and otherwise `why`. */
export function describeHearth(context) {
  const { disconnected, furnace } = context;
  const { state, stale_because } = furnace.hearth;
  if (disconnected) return unknown(t("NO CONNECTION"), t("The page is not updating."));
  if (stale_because) {
    const why = kindStaleText(HEARTH_KIND, stale_because, context);
    return furnace.source === "replay" ? quiet(t("HISTORY, NOT LIVE"), why) : unknown(t("NOT CURRENT"), why);
  }
  if (state === "no_model") return quiet(t("NO MODEL"), t("No hearth model is active."));
  // The source may be that of the casts, and the level outlives them by hours.
  if (furnace.outages.sources.length) return unknown(t("NOT CURRENT"), outagesText(context));
  switch (state) {
    case "warming_up":
      return quiet(t("NO RESULT YET"), t("The first result comes at the end of the hour."));
    case "off_blast":
      return quiet(stateName(state), t("The blast is off."));
    case "stale":
      return unknown(stateName(state), t("Too few casts have been analysed lately to tell the hearth's heat."));
    default:
      return { ...LOOKS[state], headline: stateName(state), isKnown: true };
  }
}

export const stateBadge = ({ tone, sign, headline }) =>
  element(
    "span",
    { className: "hearth-state", dataset: { tone } },
    icon(sign, "mark"),
    element("strong", {}, headline),
  );
