// The hearth model's view.

import { FORECAST_H } from "/constants.js";
import { bandName } from "../../charts/targets.js";
import { paragraph } from "../../dom.js";
import { formatNumber, formatPercent } from "../../format.js";
import { joinSentences, t } from "../../text.js";

const formatError = (error) => formatNumber(error, 3);

const FORECAST_SENTENCES = {
  rmse: (error) =>
    t("On later hours, the typical error (RMSE) of its level {hours} h ahead was {error} °C.", {
      hours: FORECAST_H,
      error: formatError(error),
    }),
  no_change_rmse: (error) => t("That of “no change” was {error} °C.", { error: formatError(error) }),
  band_coverage: (share) =>
    t("The {band} held {share} of outcomes.", { band: bandName(), share: formatPercent(share) }),
};

export default {
  noModelText: () => t("Without one, there is no course of the hearth's heat, and no advice."),
  activationNote: () => t("It takes over at the end of the hour. Advice that was already issued stays as it is."),
  validationSentences: {
    training_steps: (hours) => t("It learned from {count} hours.", { count: formatNumber(hours) }),
    ...FORECAST_SENTENCES,
  },
  performance: forecastRecord,
};

function forecastRecord({ forecasts: { heat } }) {
  const unknown = t("Forecast error and band coverage are unknown: no forecast of this model has an outcome yet.");
  const sentences = heat ? Object.entries(FORECAST_SENTENCES).map(([name, say]) => say(heat[name])) : [unknown];
  return paragraph(joinSentences(...sentences));
}
