// One tag against another, with a dot for every pair.

import { MAX_LAG } from "/constants.js";
import uPlot from "../../vendor/uplot/uPlot.esm.js";
import { legend } from "../../charts/legend.js";
import { cssColour } from "../../charts/painter.js";
import { fittedRange } from "../../charts/series.js";
import { createXyPlot } from "../../charts/xy.js";
import { csvTime } from "../../csv.js";
import { div, paragraph, persistent } from "../../dom.js";
import { formatDateMinute, formatFixed, formatNumber, toSeconds, withUnit } from "../../format.js";
import { joinSentences, joinWithDots, t } from "../../text.js";
import { factList } from "../../widgets.js";
import { formatCorrelation, withBasis } from "./basis.js";
import { queryMenu, tagMenu, tagTitle } from "./choice.js";
import { hasConditions } from "./conditions.js";
import { formatLag } from "./lags.js";

const DOT_RADIUS_PX = 2.4;

export function createScatter(group) {
  const root = persistent(div("scatter"));
  const chart = createXyPlot(root, group, { paint, picksByBoth: true });
  let stepS = null;

  function controls(view) {
    const { tags, y, lag } = view.choice;
    const others = tags.filter((tag) => tag !== y);
    const lags = Array.from({ length: 2 * MAX_LAG + 1 }, (_, i) => i - MAX_LAG);
    const options = lags.map((each) => [String(each), lagText(each, stepS)]);
    const lagMenu = stepS && queryMenu(t("X taken"), "lag", options, lag);
    return [tagMenu("Y", "y", tags, view), tagMenu("X", "x", others, view), lagMenu];
  }

  function draw(response, view) {
    stepS = response.basis.step_s;
    chart.draw(prepare(response, view));
  }

  function layout(response, view) {
    const key = legend(
      [t("Selected"), "dot", "series-1"],
      response.rest.x.length > 0 && [t("The rest"), "ring", "edge"],
      response.medians.length > 0 && [t("Medians of the selected"), "line", "ink"],
    );
    return [figures(response), key, root, paragraph(explanation(response, view), "note")];
  }

  return { needsTwoTags: true, query: ({ x, y, lag }) => ({ x, y, lag }), controls, draw, layout, csvRows };
}

function lagText(lag, stepS) {
  if (!lag) return t("at the same time");
  const length = formatLag(Math.abs(lag), stepS);
  return lag > 0 ? t("{length} earlier", { length }) : t("{length} later", { length });
}

const toMarks = ({ times, x, y }, isSelected) => times.map((time, i) => ({ time, x: x[i], y: y[i], isSelected }));

function prepare({ basis, selected, rest, medians, correlation }, view) {
  const { x, y } = view.choice;
  const marks = [...toMarks(selected, true), ...toMarks(rest, false)].sort((a, b) => a.x - b.x);
  const heights = Float64Array.from(marks, (mark) => mark.y).sort();
  const value = (tag, number) => `${view.label(tag)} ${withUnit(formatNumber(number, 5), view.unit(tag))}`;
  const describe = (mark) =>
    joinWithDots(
      formatDateMinute(toSeconds(mark.time), view.zone),
      value(y, mark.y),
      value(x, mark.x),
      !mark.isSelected && t("The rest"),
    );
  const summary = t("{count} pairs against {name}", { count: marks.length, name: view.label(x) });
  return {
    title: tagTitle(y, view),
    xTitle: joinWithDots(tagTitle(x, view), correlation.lag !== 0 && lagText(correlation.lag, basis.step_s)),
    xRange: fittedRange(marks[0]?.x ?? null, marks.at(-1)?.x),
    yRange: fittedRange(heights[0] ?? null, heights.at(-1)),
    marks,
    medians,
    describe,
    summary: marks.length ? summary : t("The two tags have no values at these times"),
  };
}

/** The dots are pale enough to show where they crowd, and dark enough that a single one is seen. */
function paint(plot, { marks, medians }) {
  const { ctx } = plot;
  const px = uPlot.pxRatio;
  const position = (x, y) => [plot.valToPos(x, "x", true), plot.valToPos(y, "y", true)];
  Object.assign(ctx, { strokeStyle: cssColour("edge"), fillStyle: cssColour("series-1"), lineWidth: px });
  ctx.globalAlpha = 0.6;
  for (const isSelected of [false, true]) {
    for (const { x, y } of marks.filter((mark) => mark.isSelected === isSelected)) {
      ctx.beginPath();
      ctx.arc(...position(x, y), DOT_RADIUS_PX * px, 0, 2 * Math.PI);
      if (isSelected) ctx.fill();
      else ctx.stroke();
    }
  }
  Object.assign(ctx, { globalAlpha: 1, strokeStyle: cssColour("ink"), lineWidth: 2.5 * px, lineJoin: "round" });
  ctx.beginPath();
  for (const [x, y] of medians) ctx.lineTo(...position(x, y));
  ctx.stroke();
}

function figures({ correlation, pearson, beyond_chance }) {
  const { value, chance_limit, pairs, independent_pairs } = correlation;
  const verdict = beyond_chance ? t("Beyond chance") : t("Could be chance");
  const isJudged = value !== null;
  return factList(
    [t("Rank correlation"), isJudged ? joinWithDots(formatCorrelation(value), verdict) : t("Cannot be judged")],
    [t("Chance can give"), isJudged && `±${formatFixed(chance_limit, 2)}`],
    [t("Linear correlation"), isJudged && formatCorrelation(pearson)],
    [t("Selected pairs"), formatNumber(pairs)],
    [t("Worth, as independent pairs"), isJudged && formatNumber(Math.round(independent_pairs))],
  );
}

const explanation = ({ correlation }, { choice }) =>
  joinSentences(
    t("Every pair is drawn. These figures include slow drift, which the Lags view takes out."),
    correlation.lag !== 0 &&
      hasConditions(choice) &&
      t("The conditions apply at the time of Y. A range of X applies to X itself."),
  );

function csvRows({ basis, selected, rest, correlation }, view) {
  const { x, y } = view.choice;
  const header = [t("Time"), tagTitle(y, view), tagTitle(x, view), t("Time of X"), t("Selected")];
  const marks = [...toMarks(selected, true), ...toMarks(rest, false)].sort((a, b) => (a.time < b.time ? -1 : 1));
  const rows = marks.map(({ time, x, y, isSelected }) => {
    const earlier = toSeconds(time) - correlation.lag * basis.step_s;
    return [csvTime(time, view.zone), y, x, csvTime(earlier, view.zone), isSelected];
  });
  return withBasis([header, ...rows], basis, view);
}
