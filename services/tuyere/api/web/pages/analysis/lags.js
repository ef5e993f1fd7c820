// The correlation of one tag with each of the others at every lag, and which of the two moves first.

import { CHANCE, MAX_LAG } from "/constants.js";
import { createChartStack } from "../../charts/group.js";
import { legend } from "../../charts/legend.js";
import { bandBetween, bandEdge, lineSeries } from "../../charts/series.js";
import { createXyPlot } from "../../charts/xy.js";
import { inline, link, paragraph } from "../../dom.js";
import { HOUR, MINUTE, formatDuration, formatFixed, formatNumber } from "../../format.js";
import { pageUrl } from "../../router.js";
import { joinSentences, joinWithDots, t } from "../../text.js";
import { table } from "../../widgets.js";
import { formatCorrelation, withBasis } from "./basis.js";
import { tagMenu, takeOutButton } from "./choice.js";
import { hasConditions } from "./conditions.js";

const lagUnit = (stepS) => (stepS < HOUR ? MINUTE : HOUR);

export function formatLag(lag, stepS) {
  const count = formatNumber((lag * stepS) / lagUnit(stepS));
  return stepS < HOUR ? t("{count} min", { count }) : t("{count} h", { count });
}

export function createLags(group) {
  const series = [bandEdge(), bandEdge(), lineSeries("series-1", { width: 2 })];
  const stack = createChartStack((parent) => createXyPlot(parent, group, { series, bands: [bandBetween(1, 2)] }));

  function draw({ basis, tags }, view) {
    // One scale for all, so that a weak correlation looks weak.
    const sizes = tags.flatMap(({ correlations }) => correlations.filter(({ value }) => value !== null));
    const top = Math.min(1, 1.1 * Math.max(0.2, ...sizes.flatMap((each) => [Math.abs(each.value), each.chance_limit])));
    const ordered = strongestFirst(tags);
    const charts = stack.arrange(ordered.map(({ tag }) => tag));
    charts.forEach((chart, i) => chart.draw({ ...prepare(ordered[i], basis.step_s, view), yRange: [-top, top] }));
  }

  const layout = (response, view) => [
    table(columns(response.basis.step_s, view), strongestFirst(response.tags), { key: ({ tag }) => tag }),
    paragraph(explanation(response, view), "note"),
    legend([t("Rank correlation"), "line", "series-1"], [t("Chance can give"), "band", "muted"]),
    stack.root,
  ];

  const controls = (view) => [
    tagMenu("Y", "y", view.choice.tags, view),
    takeOutButton(t("Take out slow drift"), "keep_drift", view.choice.keepDrift),
  ];
  const query = ({ y, keepDrift }) => ({ y, keep_drift: keepDrift });
  return { needsTwoTags: true, query, controls, draw, layout, csvRows };
}

const strongestFirst = (tags) => tags.toSorted((a, b) => Math.abs(b.peak?.value ?? 0) - Math.abs(a.peak?.value ?? 0));

const atLag = ({ correlations }, wanted) => correlations.find(({ lag }) => lag === wanted);

function columns(stepS, view) {
  const { path, query } = view.route;
  const scatterUrl = ({ tag, peak }) => pageUrl(path, { show: "scatter", x: tag, lag: peak?.lag ?? 0 }, query);
  const shown = (item) => atLag(item, item.peak?.lag ?? 0);
  const describe = (item) => inline(item.peak ? "" : "note", finding(item, stepS, view));
  const number = (header, cell) => ({ header, className: "number", cell });
  return [
    { header: "X", cell: (item) => link(scatterUrl(item), view.label(item.tag)) },
    { header: t("Finding"), className: "wide", cell: describe },
    number(t("Strongest"), ({ peak }) => formatCorrelation(peak?.value)),
    number(t("Same time"), (item) => formatCorrelation(atLag(item, 0).value)),
    number(t("Chance can give"), (item) => `±${formatFixed(shown(item).chance_limit, 2)}`),
    number(t("Pairs"), (item) => formatNumber(shown(item).pairs)),
  ];
}

function finding({ tag, peak, correlations }, stepS, { label, choice }) {
  if (!peak) return correlations.some(({ value }) => value !== null) ? t("Could be chance") : t("Cannot be judged");
  const direction = peak.value > 0 ? t("They move the same way.") : t("They move opposite ways.");
  if (peak.leader === "neither") return joinSentences(t("Neither clearly leads."), direction);
  const [first, last] = [peak.first_lag, peak.last_lag].map(Math.abs).sort((a, b) => a - b);
  const words = {
    name: label(peak.leader === "x" ? tag : choice.y),
    length: formatLag(Math.abs(peak.lag), stepS),
    first: formatLag(first, stepS),
    last: formatLag(last, stepS),
  };
  if (last === MAX_LAG) return joinSentences(t("{name} leads by {first} or more.", words), direction);
  if (first === last) return joinSentences(t("{name} leads by {length}.", words), direction);
  return joinSentences(t("{name} leads by about {length} ({first} to {last}).", words), direction);
}

function prepare(item, stepS, view) {
  const scale = stepS / lagUnit(stepS);
  const judged = item.correlations.filter(({ value }) => value !== null);
  const row = ({ lag, value, chance_limit: limit }) => [lag * scale, ...(value === null ? [] : [-limit, limit, value])];
  const describe = ({ lag, y, pairs }) =>
    joinWithDots(formatLag(lag, stepS), formatCorrelation(y), t("{count} pairs", { count: formatNumber(pairs) }));
  return {
    title: view.label(item.tag),
    xTitle: stepS < HOUR ? t("← Y first · minutes · X first →") : t("← Y first · hours · X first →"),
    xRange: [-MAX_LAG * scale, MAX_LAG * scale],
    rows: item.correlations.map(row),
    marks: judged.map(({ lag, value, pairs }) => ({ x: lag * scale, y: value, lag, pairs })),
    describe,
    summary: finding(item, stepS, view),
  };
}

const explanation = ({ drift_s }, { choice }) =>
  joinSentences(
    drift_s
      ? t("Each tag is taken as its distance from its own median of the {length} around it.", {
          length: formatDuration(drift_s),
        })
      : t("Slow drift is included, which widens what chance can give and blurs the lags."),
    t("Unrelated tags leave the grey band, at any lag, in about 1 case in {count}.", { count: 1 / CHANCE }),
    hasConditions(choice) && t("The conditions apply at the time of Y. A range of X applies to X itself."),
    t("Leading is not causing. Operators react to the furnace, and that shows here too."),
  );

function csvRows({ basis, tags, drift_s }, view) {
  const figures = [t("Rank correlation"), t("Chance can give"), t("Pairs"), t("Worth, as independent pairs")];
  const header = ["Y", "X", t("X first by (s)"), ...figures, t("Take out slow drift")];
  const rows = tags.flatMap(({ tag, correlations }) =>
    correlations.map(({ lag, value, chance_limit, pairs, independent_pairs }) => {
      const values = [value, chance_limit, pairs, independent_pairs];
      return [view.choice.y, tag, lag * basis.step_s, ...values, drift_s !== null];
    }),
  );
  return withBasis([header, ...rows], basis, view);
}
