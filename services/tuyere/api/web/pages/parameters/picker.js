// The furnace's tags, to be searched and ticked.

import { button, element, paragraph, persistent, render } from "../../dom.js";
import { t, toSearchText } from "../../text.js";
import { panel } from "../../widgets.js";
import { storedTags } from "./selection.js";

// Enough to browse. Beyond it, searching is quicker than scrolling.
const MOST_LISTED = 150;

/** `choose(names)` hears of a change. Returns what gives the panel for a view and its chosen tags. */
export function createTagPicker(choose, most) {
  const list = persistent(element("ul", { className: "tags" }));
  const name = t("Search the tags");
  const search = persistent(
    element("input", { type: "search", placeholder: name, ariaLabel: name, oninput: show, onkeydown }),
  );
  let view;
  let chosen;
  let found;

  function toggle(tag) {
    if (chosen.includes(tag)) choose(chosen.filter((other) => other !== tag));
    else if (chosen.length < most) choose([...chosen, tag]);
  }

  function onkeydown({ key, isComposing }) {
    // An input method for Chinese ends its word with Enter too.
    if (key !== "Enter" || isComposing || !search.value.trim()) return;
    const next = found.find(({ name }) => !chosen.includes(name));
    if (next) toggle(next.name);
    search.select();
  }

  function item({ name, unit }) {
    const ticked = chosen.includes(name);
    const state = {
      role: "checkbox",
      ariaChecked: String(ticked),
      ariaDisabled: String(!ticked && chosen.length >= most),
    };
    const tick = element(
      "button",
      { type: "button", title: name, onclick: () => toggle(name), ...state },
      element("span", { className: "name" }, view.label(name)),
      " ",
      element("span", { className: "note" }, unit),
    );
    return element("li", { dataset: { key: name } }, tick);
  }

  function show() {
    const words = toSearchText(search.value).split(/\s+/);
    const order = new Intl.Collator(document.documentElement.lang, { numeric: true });
    found = storedTags(view.tags)
      .filter(({ name, label, unit }) => {
        const text = toSearchText([name, label, view.label(name), unit].join(" "));
        return words.every((word) => text.includes(word));
      })
      .sort((a, b) => order.compare(view.label(a.name), view.label(b.name)));
    const hidden = found.length - MOST_LISTED;
    const note = (text) => element("li", { className: "note" }, text);
    render(
      list,
      found.slice(0, MOST_LISTED).map(item),
      hidden > 0 && note(t("{count} more: search to find them", { count: hidden })),
      !found.length && view.tags.size > 0 && note(t("No tag matches")),
    );
  }

  return (shownView, names) => {
    const changed = shownView.tags !== view?.tags || String(names) !== String(chosen);
    view = shownView;
    chosen = names;
    if (changed) show();
    const tools = button(t("Clear"), () => choose([]));
    return panel(
      { title: t("Tags"), note: t("{count} shown", { count: chosen.length }), tools, className: "picker" },
      search,
      chosen.length >= most &&
        paragraph(t("{count} is the most at once. Remove one to add another.", { count: most }), "note"),
      list,
    );
  };
}
