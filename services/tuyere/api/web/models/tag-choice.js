// The part of the training form in which tags are chosen.

import { button, div, element, inline, persistent, setText } from "../dom.js";
import { t, toSearchText } from "../text.js";

/** All are ticked unless `chosen` is given. `value()` is null for all, so that later models use new tags too. */
export function createTagChoice(names, chosen, { label, unit }) {
  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const items = names
    .toSorted((a, b) => collator.compare(label(a), label(b)))
    .map((name) => {
      const checkbox = element("input", { type: "checkbox", onchange: updateCounter });
      const row = element("label", { title: name }, checkbox, inline("name", label(name)));
      return { name, checkbox, row, text: toSearchText([name, label(name), unit(name)].join(" ")) };
    });
  const prompt = t("Search the tags");
  const search = element("input", { type: "search", placeholder: prompt, ariaLabel: prompt, oninput: filterRows });
  const counter = element("p", { className: "note", role: "status" });
  const noMatch = element("p", { className: "note", hidden: true }, t("No tag matches"));
  const ticked = () => items.filter(({ checkbox }) => checkbox.checked).map(({ name }) => name);

  function updateCounter() {
    setText(counter, t("{count} of {all} chosen", { count: ticked().length, all: items.length }));
  }

  function filterRows() {
    const words = toSearchText(search.value).split(/\s+/);
    for (const { row, text } of items) row.hidden = !words.every((word) => text.includes(word));
    noMatch.hidden = items.some(({ row }) => !row.hidden);
  }

  const tickListed = (checked) => () => {
    for (const { row, checkbox } of items) if (!row.hidden) checkbox.checked = checked;
    updateCounter();
  };

  function setValue(tags) {
    for (const { name, checkbox } of items) checkbox.checked = tags?.includes(name) ?? true;
    updateCounter();
  }

  setValue(chosen);
  const list = items.map(({ row }) => row);
  const buttons = [button(t("Tick those listed"), tickListed(true)), button(t("Untick them"), tickListed(false))];
  const root = div("stack", div("row", search, buttons, counter), div("tag-choice", list, noMatch));
  return { root: persistent(root), value: () => (ticked().length === items.length ? null : ticked()), setValue };
}
