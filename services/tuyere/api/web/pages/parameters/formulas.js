// The formulas of the calculated tags that are shown.

import { element, paragraph } from "../../dom.js";
import { formatList, t } from "../../text.js";

export function formulaLines(trends, { label }) {
  function line({ name, formula, lacks }) {
    const problem = lacks.length > 0 && t("No value: this furnace has no {tags}.", { tags: formatList(lacks) });
    return paragraph([`${label(name)} = `, element("code", {}, formula.trim()), " ", problem], "formula note prose");
  }
  return trends.flatMap(({ tag }) => (tag?.formula ? [line(tag)] : []));
}
