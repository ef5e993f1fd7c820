// A model's training, and how it did in validation, in words.

import { baselineErrorsText, describeTarget, factorName, validationScores } from "../charts/targets.js";
import { element, paragraph } from "../dom.js";
import { formatDuration, formatNumber, formatPercent, withSpaces } from "../format.js";
import { formatList, joinSentences, t } from "../text.js";
import { isUnfit, methodName, timeText } from "./labels.js";

// The figures that have a sentence of their own. Any other is listed by its name.
const PLAIN = {
  training_steps: (steps) => t("It learned from {count} steps.", { count: formatNumber(steps) }),
  upset_share: (share) => t("{share} of the time on blast was left out as upsets.", { share: formatPercent(share) }),
  held_out_over_limit: (share) =>
    t("Of the history held back to test it, {share} was over the limit.", { share: formatPercent(share) }),
  gru_gain(gain, { method }) {
    const share = formatPercent(Math.abs(gain));
    if (method === "linear") return null;
    return gain < 0
      ? t("Its GRU makes prediction errors {share} larger.", { share })
      : t("Its GRU makes prediction errors {share} smaller.", { share });
  },
  fit_to_use: (fit) => fit && t("The fit judged it fit to use."),
  training_hours: (hours) => t("It learned from {count} hours.", { count: formatNumber(hours) }),
  variance_explained: (share) =>
    t("Its factors explain {share} of the parameters' variation.", { share: formatPercent(share) }),
  kmo(measure) {
    const how = measure >= 0.7 ? t("well") : measure >= 0.5 ? t("passably") : t("poorly");
    return t("The parameters suit factor analysis {how} (KMO {kmo}).", { how, kmo: measure.toFixed(2) });
  },
  bartlett_p(chance) {
    const p = chance < 0.001 ? "< 0.001" : formatNumber(chance, 2);
    return chance < 0.05
      ? t("They are shown to be related (Bartlett's p {p}).", { p })
      : t("They are not shown to be related (Bartlett's p {p}).", { p });
  },
};

export function fitFacts(kind, model, { zone }) {
  const { validation } = model;
  const plain = Object.keys(PLAIN).map((name) => name in validation && PLAIN[name](validation[name], model));
  // A name with a dot is of one forecast.
  const figures = Object.keys(validation)
    .filter((name) => !(name in PLAIN) && !name.includes("."))
    .map((name) => `${withSpaces(name)} ${formatNumber(validation[name], 3)}`);
  const made = {
    method: methodName(kind, model.method),
    count: model.tags.length,
    step: formatDuration(model.step_s),
    from: timeText(model.trained_from, zone),
    to: timeText(model.trained_to, zone),
  };
  return [
    paragraph(t("Method {method}, on {count} tags in steps of {step}. Trained on {from} to {to}.", made)),
    paragraph(joinSentences(...plain)),
    figures.length > 0 && paragraph(t("Validation: {figures}.", { figures: figures.join("; ") })),
    isUnfit(model) && paragraph(t("The fit judged it NOT fit to use."), "caveat"),
  ];
}

export function statusParts(model, { factors, targets }, context) {
  const factor = ({ name, weight, leading }) =>
    paragraph(
      t("{name}, weight {weight}: {tags}", {
        name: factorName(name, context),
        weight: formatNumber(weight, 2),
        tags: formatList(leading.map(context.label), 4),
      }),
    );
  return [
    factors.length > 0 && [element("h3", {}, t("Factors")), factors.map(factor)],
    targets.length > 0 && [
      element("h3", {}, t("Forecasts, tested on later hours")),
      targets.map((each) => trial(each, model, context)),
    ],
  ];
}

function worseThan({ rmse, no_change_rmse, trailing_mean_rmse }) {
  if (rmse > no_change_rmse) return t("It did worse than “no change”.");
  return rmse > trailing_mean_rmse && t("It did worse than the recent mean.");
}

/** How one forecast did on hours that it had not learned from. */
function trial({ target, horizon_h, method }, model, context) {
  const scores = validationScores(model, target);
  const { name, unit } = describeTarget(target, context);
  const worse = !["no_change", "trailing_mean"].includes(method) && worseThan(scores);
  const text = joinSentences(
    t("{name}, {hours} h ahead:", { name, hours: horizon_h }),
    scores.rmse !== undefined &&
      t("typical error (RMSE) {error} {unit}, against {guesses}. The 90% band held {share} of outcomes.", {
        error: formatNumber(scores.rmse, 3),
        unit,
        guesses: baselineErrorsText(scores, (error) => formatNumber(error, 3)),
        share: formatPercent(scores.band_coverage),
      }),
    scores.trailing_span_h && t("The recent mean is over {hours} h.", { hours: scores.trailing_span_h }),
    method === "no_change" && t("No model did better, so the forecast is “no change”."),
    method === "trailing_mean" && t("No model did better, so the forecast is the recent mean."),
    worse,
  );
  return paragraph(text, worse ? "caveat" : "");
}
