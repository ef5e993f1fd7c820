// The key readings, each with a small trend. A reading that is not current is shown as "Was …".

import { element, inline, paragraph, strong } from "../../dom.js";
import { formatAge, formatNumber, withMinus, withUnit } from "../../format.js";
import { furnaceUrl } from "../../router.js";
import { t } from "../../text.js";
import { chip } from "../../widgets.js";

/** Keep trailing zeros, so that a value on the wall keeps its width as it changes. */
const formatSteady = (value) =>
  Math.abs(value) >= 1 && Math.abs(value) < 1000 ? withMinus(value.toPrecision(4)) : formatNumber(value);

function valueLine({ tag, value, time, isCurrent }, { unit, now }) {
  if (value === undefined) return paragraph(t("No recent value"), "was");
  if (isCurrent) return paragraph([strong(formatSteady(value)), " ", inline("note", unit(tag))], "figure");
  const values = { value: withUnit(formatNumber(value), unit(tag)), age: formatAge(time, now) };
  return paragraph(t("Was {value}, {age}", values), "was");
}

export function readingCard(reading, chart, context) {
  const { tag, isCurrent } = reading;
  const { furnace, label } = context;
  const isFaulty =
    isCurrent && furnace.monitor.state !== "stale" && furnace.monitor.last_verdict?.bad_tags.includes(tag);
  const name = element("a", { href: furnaceUrl(furnace.id, "parameters", { tag }), title: label(tag) }, label(tag));
  return element(
    "li",
    { className: "panel", dataset: { key: tag } },
    element("header", {}, element("h3", { className: "name" }, name), isFaulty && chip(t("◇ Sensor fault"), "quiet")),
    valueLine(reading, context),
    chart.root,
  );
}
