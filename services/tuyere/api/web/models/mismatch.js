// Warnings that a model does not suit the furnace's data.

import { formatNumber } from "../format.js";
import { formatList, t } from "../text.js";

const MAX_LISTED = 12;

export function mismatchTexts(mismatch, { step_s }, { label }) {
  if (!mismatch) return [];
  const { missing_tags: missing, other_units: others, other_formulas: changed, usual_step_s: usual } = mismatch;
  const listed = (tags) => ({ tags: formatList(tags.map(label), MAX_LISTED) });
  const steps = { step: formatNumber(step_s), usual: usual && formatNumber(usual) };
  return [
    missing.length > 0 &&
      t("It uses tags that this furnace lacks, so it may miss trouble or give no results: {tags}.", listed(missing)),
    others.length > 0 && t("It takes tags in another unit, so its results will be wrong: {tags}.", listed(others)),
    changed.length > 0 &&
      t("It does not follow the config’s formula for {tags}. Train a new model to take that up.", listed(changed)),
    usual &&
      t("Its step is {step} s, and {usual} s suits this furnace’s readings. It may miss trouble or find it late.", steps),
  ].filter(Boolean);
}
