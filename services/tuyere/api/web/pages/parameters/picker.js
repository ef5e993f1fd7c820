// The list in which the user searches and selects tags.

import { button, element, inline, paragraph, persistent, render } from "../../dom.js";
import { t, toSearchText } from "../../text.js";
import { panel } from "../../widgets.js";
import { storedTags } from "./selection.js";

// With more tags than this, searching is quicker than scrolling.
const MAX_LISTED = 150;

/**
 * Returns a function that draws the panel for a view and its selected tags. `onChange(names)` gets each change.
 * Without a `maxCount`, all the tags that match the search can be selected at once.
 */
export function createTagPicker(onChange, maxCount = Infinity) {
  const list = persistent(element("ul", { className: "tags" }));
  const placeholder = t("Search the tags");
  const search = persistent(
    element("input", { type: "search", placeholder, ariaLabel: placeholder, oninput: renderList, onkeydown }),
  );
  let view;
  let selected;
  let matches;

  function toggle(tag) {
    if (selected.includes(tag)) onChange(selected.filter((other) => other !== tag));
    else if (selected.length < maxCount) onChange([...selected, tag]);
  }

  const selectMatches = () => onChange([...new Set([...selected, ...matches.map(({ name }) => name)])]);

  function onkeydown(event) {
    // A Chinese input method also uses Enter, to end a word.
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault(); // in a form, it would submit
    if (!search.value.trim()) return;
    const next = matches.find(({ name }) => !selected.includes(name));
    if (next) toggle(next.name);
    search.select();
  }

  function listItem({ name, unit }) {
    const isSelected = selected.includes(name);
    const isDisabled = !isSelected && selected.length >= maxCount;
    const aria = { role: "checkbox", ariaChecked: String(isSelected), ariaDisabled: String(isDisabled) };
    const label = [inline("name", view.label(name)), " ", inline("note", unit)];
    const checkbox = element("button", { type: "button", title: name, onclick: () => toggle(name), ...aria }, label);
    return element("li", { dataset: { key: name } }, checkbox);
  }

  function renderList() {
    matches = findTags(search.value, view);
    const hidden = matches.length - MAX_LISTED;
    const note = (text) => element("li", { className: "note" }, text);
    render(
      list,
      matches.slice(0, MAX_LISTED).map(listItem),
      hidden > 0 && note(t("{count} more: search to find them", { count: hidden })),
      !matches.length && view.tags.size > 0 && note(t("No tag matches")),
    );
  }

  return (newView, names) => {
    const changed = newView.tags !== view?.tags || String(names) !== String(selected);
    view = newView;
    selected = names;
    if (changed) renderList();
    const selectAll = maxCount === Infinity && button(t("Select all"), selectMatches);
    const tools = [selectAll, button(t("Clear"), () => onChange([]))];
    return panel(
      { title: t("Tags"), note: t("{count} selected", { count: selected.length }), tools, className: "picker" },
      search,
      selected.length >= maxCount &&
        paragraph(t("You can show up to {count} tags. Remove one to add another.", { count: maxCount }), "note"),
      list,
    );
  };
}

/** The stored tags that match every word of a search, in the order of their labels. */
function findTags(search, view) {
  const words = toSearchText(search).split(/\s+/);
  const order = new Intl.Collator(document.documentElement.lang, { numeric: true });
  function isMatch({ name, label, unit }) {
    const text = toSearchText([name, label, view.label(name), unit].join(" "));
    return words.every((word) => text.includes(word));
  }
  const matches = storedTags(view.tags).filter(isMatch);
  return matches.sort((a, b) => order.compare(view.label(a.name), view.label(b.name)));
}
