// The hearth in one line, for the KPI page and the overview's cards. It leads to the Hearth page.

import { FORECAST_H } from "/constants.js";
import { element, inline, strong } from "../dom.js";
import { formatChance, formatMinute, toSeconds } from "../format.js";
import { predatesAlarmText } from "../furnace-state.js";
import { furnaceUrl } from "../router.js";
import { joinWithDots, t } from "../text.js";
import { chip } from "../widgets.js";
import { decisionName, describePresentAdvice } from "./advice.js";
import { changesText } from "./levers.js";
import { describeHearth, hasHearthModel, stateBadge, temperatureText } from "./state.js";

/** Advice on more than `maxLevers` ends with "and 2 more", so that no amount is cut off. */
export function hearthLine(context, maxLevers = Infinity) {
  const { furnace } = context;
  if (!hasHearthModel(furnace)) return null;
  const state = describeHearth(context);
  const { verdict, headline, why } = describePresentAdvice(context);
  const { accepted, advice, time } = furnace.hearth;
  const predatesAlarm = verdict !== "none" && predatesAlarmText({ issued_at: time }, furnace);
  return element(
    "a",
    { href: furnaceUrl(furnace.id, "hearth"), className: "hearth-line", dataset: { key: "hearth", verdict } },
    inline("title", t("Hearth")),
    stateBadge(state),
    state.isKnown && figures(furnace),
    inline(
      "what-to-do",
      verdict === "act" && inline("label", t("Advice")),
      strong((verdict === "act" && changesText(advice, maxLevers)) || headline),
      verdict === "act" && accepted !== null && chip(decisionName(accepted)),
      inline("reason", joinWithDots(predatesAlarm, verdict === "none" && why)),
    ),
  );
}

function figures(furnace) {
  const { time, heat, band, forecast, chance_cold } = furnace.hearth;
  const figure = (className, name, value) => inline(className, inline("label", name), " ", strong(value));
  return [
    figure("heat", t("At {time}", { time: formatMinute(toSeconds(time), furnace) }), temperatureText(heat)),
    figure("more", t("Target"), temperatureText(band[1])),
    forecast !== null && figure("more", t("In {hours} h", { hours: FORECAST_H }), temperatureText(forecast)),
    chance_cold !== null && figure("chance", t("Chance of cold"), formatChance(chance_cold)),
  ];
}
