// The furnace's state on each of its pages, all else that stands, and the advice that goes under them.

import { stateMark } from "../alarms/labels.js";
import { cautionGauge } from "../cautions/gauge.js";
import { byId, div, element, link, paragraph, render } from "../dom.js";
import { formatMinute, toSeconds } from "../format.js";
import { isUnfit, modelsLink, modelsUrl, unfitChip } from "../models/labels.js";
import { alarmUrl } from "../router.js";
import { withSince } from "../sensors.js";
import { displayName, formatList, t } from "../text.js";
import { chip } from "../widgets.js";

export function renderBanner(context, state) {
  const banner = byId("banner");
  banner.hidden = !state;
  render(
    byId("others"),
    state?.others.map((other) => otherRow(other, context)),
  );
  render(byId("advice"), state && [unfit(context), notices(context)]);
  if (!state) return render(banner);
  banner.dataset.tone = state.tone;
  banner.ariaLabel = t("State of the furnace");
  render(
    banner,
    parts(state, context),
    ["normal", "caution"].includes(state.tone) && cautionGauge(context),
    context.furnace.monitor.state === "no_model" &&
      context.route.name !== "models" &&
      div("tools", modelsLink(context.furnace)),
  );
}

function parts({ sign, headline, lines, alarm }, { route }) {
  const isOpen = String(alarm?.id) === route.alarm;
  return [
    element("span", { className: "sign", ariaHidden: "true" }, sign),
    element("h2", { ariaLive: "polite" }, headline),
    div(
      "lines",
      lines.map((text) => paragraph(text)),
    ),
    alarm &&
      div("tools", !alarm.shelf && stateMark(alarm), !isOpen && link(alarmUrl(alarm), t("Open alarm"), "button")),
  ];
}

const otherRow = (other, context) =>
  element(
    "section",
    {
      className: "banner",
      ariaLabel: other.headline,
      dataset: { key: other.alarm?.id ?? "caution", tone: other.tone },
    },
    parts(other, context),
  );

function unfit({ furnace }) {
  const advice = t(
    "It failed its own checks. Do not rely on its alarms, or on their absence. Fit it again on a longer or calmer history.",
  );
  const { model } = furnace.monitor;
  return isUnfit(model) && div("advice", unfitChip(model), paragraph(advice), link(modelsUrl(furnace), t("Models")));
}

/** These are for the instrument technician, so they never look like alarms. */
function notices({ furnace, label }) {
  const open = furnace.monitor.open_notices.map(withSince).map(({ tag, fault, since }) =>
    t("{tag} ({fault} since {time})", {
      tag: label(tag),
      fault: displayName(fault).toLowerCase(),
      time: formatMinute(toSeconds(since), furnace),
    }),
  );
  return open.length > 0 && div("advice", chip(`◇ ${t("SENSORS TO CHECK")}`), paragraph(formatList(open, 4)));
}
