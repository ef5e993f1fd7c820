// Which tags a model is to be trained on.

import { button, div, element, persistent, setText } from "../dom.js";
import { t, toSearchText } from "../text.js";

/** All are ticked, unless some were `chosen` before. `value()` is null for all, so that later models take up new tags. */
export function createTagChoice(names, chosen, { label, unit }) {
  const order = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const items = names
    .toSorted((a, b) => order.compare(label(a), label(b)))
    .map((name) => {
      const tick = element("input", { type: "checkbox", checked: chosen?.includes(name) ?? true, onchange: count });
      const row = element("label", { title: name }, tick, element("span", { className: "name" }, label(name)));
      return { name, tick, row, text: toSearchText([name, label(name), unit(name)].join(" ")) };
    });
  const prompt = t("Search the tags");
  const search = element("input", { type: "search", placeholder: prompt, ariaLabel: prompt, oninput: narrow });
  const tally = element("p", { className: "note", role: "status" });
  const none = element("p", { className: "note", hidden: true }, t("No tag matches"));
  const ticked = () => items.filter(({ tick }) => tick.checked).map(({ name }) => name);

  function count() {
    setText(tally, t("{count} of {all} chosen", { count: ticked().length, all: items.length }));
  }

  function narrow() {
    const words = toSearchText(search.value).split(/\s+/);
    for (const { row, text } of items) row.hidden = !words.every((word) => text.includes(word));
    none.hidden = items.some(({ row }) => !row.hidden);
  }

  const tickListed = (checked) => () => {
    for (const { row, tick } of items) if (!row.hidden) tick.checked = checked;
    count();
  };

  count();
  const list = items.map(({ row }) => row);
  const root = div(
    "stack",
    div(
      "row",
      search,
      button(t("Tick those listed"), tickListed(true)),
      button(t("Untick them"), tickListed(false)),
      tally,
    ),
    div("tag-choice", list, none),
  );
  return { root: persistent(root), value: () => (ticked().length === items.length ? null : ticked()) };
}
