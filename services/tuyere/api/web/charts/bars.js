// Figures as bars. They are a list, so they read as well as they look.

import { element } from "../dom.js";

/** Items are `[name, value, text]`. With `signed`, zero is in the middle. The longest bar is at least `least`. */
export function barList(items, { signed = false, least = 1 } = {}) {
  const longest = Math.max(least, ...items.map(([, value]) => (signed ? Math.abs(value) : value)));
  const bar = ([name, value, text]) => {
    const length = (signed ? 50 * Math.abs(value) : 100 * Math.max(value, 0)) / longest;
    const left = signed ? 50 - (value < 0 ? length : 0) : 0;
    return element(
      "li",
      {},
      element("span", { className: "name", title: name }, name),
      element(
        "span",
        { className: "track" },
        element("span", { style: { marginLeft: `${left}%`, width: `${length}%` } }),
      ),
      element("span", {}, text),
    );
  };
  return element("ol", { className: signed ? "bars signed" : "bars" }, items.map(bar));
}
