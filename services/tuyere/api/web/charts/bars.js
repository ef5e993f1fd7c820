// A bar chart made as an HTML list, so that screen readers can read it.

import { element, inline } from "../dom.js";

/** Items are `[name, value, text]`. With `signed`, zero is in the middle. A full bar is at least `minScale`. */
export function barList(items, { signed = false, minScale = 1 } = {}) {
  const scale = Math.max(minScale, ...items.map(([, value]) => (signed ? Math.abs(value) : value)));
  const zero = signed ? 50 : 0;
  const rows = items.map(([name, value, text]) => {
    const width = (signed ? 50 * Math.abs(value) : 100 * Math.max(value, 0)) / scale;
    const bar = element("span", { style: { marginLeft: `${value < 0 ? zero - width : zero}%`, width: `${width}%` } });
    const label = element("span", { className: "name", title: name }, name);
    return element("li", {}, label, inline("track", bar), inline("", text));
  });
  return element("ol", { className: signed ? "bars signed" : "bars" }, rows);
}
