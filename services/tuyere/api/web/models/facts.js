// Sentences about a model's training and validation.

import { bandName, baselineErrorsText, describeTarget, factorName, validationScores } from "../charts/targets.js";
import { element, paragraph } from "../dom.js";
import { formatDuration, formatNumber, formatPercent, withSpaces } from "../format.js";
import { formatList, joinSentences, t } from "../text.js";
import { isUnfit, periodText } from "./labels.js";
import { methodName, viewOf } from "./views/index.js";

// The figures that have a sentence of their own. Any other is listed by its name.
const SENTENCES = {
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
  fit_to_use: (fit) => fit && t("It passed its checks, and is fit to use."),
  training_hours: (hours) => t("It learned from {count} hours.", { count: formatNumber(hours) }),
  variance_explained: (share) =>
    t("Its factors explain {share} of the parameters' variation.", { share: formatPercent(share) }),
  kmo(measure) {
    const unlessGood = measure >= 0.5 ? t("passably") : t("poorly");
    const how = measure >= 0.7 ? t("well") : unlessGood;
    return t("The parameters suit factor analysis {how} (KMO {kmo}).", { how, kmo: measure.toFixed(2) });
  },
  bartlett_p(probability) {
    const p = probability < 0.001 ? "< 0.001" : formatNumber(probability, 2);
    return probability < 0.05
      ? t("They are shown to be related (Bartlett's p {p}).", { p })
      : t("They are not shown to be related (Bartlett's p {p}).", { p });
  },
};

export function methodText(kind, { method, tags, step_s, trained_from, trained_to }, zone) {
  const values = { method: methodName(kind, method), count: tags.length, step: formatDuration(step_s) };
  const period = periodText(trained_from, trained_to, zone);
  return t("Method {method}, on {count} tags in steps of {step}. Trained on {period}.", { ...values, period });
}

export function trainingFacts(kind, model, { zone }) {
  const { validation } = model;
  const known = { ...SENTENCES, ...viewOf(kind).validationSentences };
  const sentences = Object.entries(known).map(([name, say]) => name in validation && say(validation[name], model));
  // A name with a dot belongs to one forecast.
  const figures = Object.keys(validation)
    .filter((name) => !(name in known) && !name.includes("."))
    .map((name) => `${withSpaces(name)} ${formatNumber(validation[name], 3)}`);
  return [
    paragraph(methodText(kind, model, zone)),
    paragraph(joinSentences(...sentences)),
    figures.length > 0 && paragraph(t("Validation: {figures}.", { figures: figures.join("; ") })),
    isUnfit(model) && paragraph(t("It failed its checks, and is NOT fit to use."), "caveat"),
  ];
}

export function factorsAndForecasts(model, { factors, targets }, context) {
  function factorLine({ name, weight, leading }) {
    const tags = formatList(leading.map(context.label), 4);
    const values = { name: factorName(name, context), weight: formatNumber(weight, 2), tags };
    return paragraph(t("{name}, weight {weight}: {tags}", values));
  }
  const forecasts = targets.map((each) => forecastValidation(each, model, context));
  return [
    factors.length > 0 && [element("h3", {}, t("Factors")), factors.map(factorLine)],
    targets.length > 0 && [element("h3", {}, t("Forecasts, tested on later hours")), forecasts],
  ];
}

function worseThanBaselineText({ rmse, no_change_rmse, trailing_mean_rmse }) {
  if (rmse > no_change_rmse) return t("It did worse than “no change”.");
  return rmse > trailing_mean_rmse && t("It did worse than the recent mean.");
}

/** How one forecast did on hours that it had not learned from. */
function forecastValidation({ target, horizon_h, method }, model, context) {
  const scores = validationScores(model, target);
  const { name, unit } = describeTarget(target, context);
  const worse = !["no_change", "trailing_mean"].includes(method) && worseThanBaselineText(scores);
  const text = joinSentences(
    t("{name}, {hours} h ahead:", { name, hours: horizon_h }),
    scores.rmse !== undefined &&
      t("typical error (RMSE) {error} {unit}, against {guesses}. The {band} held {share} of outcomes.", {
        band: bandName(),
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
