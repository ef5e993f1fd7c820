// Statistics of any tags over a time span, under conditions. The server calculates them, and the URL holds the view.
//
// Each kind of analysis in analysis/ is `create(chartGroup)`, which returns:
//
//   query(choice)            the parameters that its route takes besides the common ones
//   needsTwoTags             optional
//   controls(view)           its own menus
//   draw(response, view)     draws its charts, once after each load
//   layout(response, view)   its content
//   csvRows(response, view)  the rows to export

import { MAX_ANALYSED_TAGS } from "/constants.js";
import { button, div, element, paragraph } from "../dom.js";
import { DAY, HOUR, YEAR, toSeconds } from "../format.js";
import { setQuery } from "../router.js";
import { formatList, t } from "../text.js";
import { createSpanPage } from "../timespan/page.js";
import { emptyText, loadingMessage, panel } from "../widgets.js";
import { basisNotes } from "./analysis/basis.js";
import { commonQuery, withChoice } from "./analysis/choice.js";
import { conditionsPanel } from "./analysis/conditions.js";
import { createLags } from "./analysis/lags.js";
import { createLevels } from "./analysis/levels.js";
import { createPeriods } from "./analysis/periods.js";
import { createSavedViews } from "./analysis/saved.js";
import { createScatter } from "./analysis/scatter.js";
import { createTagPicker } from "./parameters/picker.js";
import { tagsQuery } from "./parameters/selection.js";

const PRESETS = [8 * HOUR, DAY, 7 * DAY, 30 * DAY, 90 * DAY, YEAR];
const USUAL_LENGTH = 30 * DAY;

export default function mount(root, host) {
  const { start, end } = host.getContext().furnace.data;
  const stored = toSeconds(end) - toSeconds(start);
  const defaultLength = Math.min(USUAL_LENGTH, PRESETS.find((length) => length >= stored) ?? USUAL_LENGTH);
  const pickerPanel = createTagPicker((names) => setQuery(tagsQuery(names)), MAX_ANALYSED_TAGS);
  const savedViews = createSavedViews(host);

  return createSpanPage(root, host, { defaultLength, minLength: HOUR, presets: PRESETS }, (group) => {
    const analyses = {
      levels: { title: t("Levels"), ...createLevels(group) },
      scatter: { title: t("Scatter"), ...createScatter(group) },
      lags: { title: t("Lags"), ...createLags(group) },
      periods: { title: t("By shift or day"), ...createPeriods(group) },
    };
    const toView = (spanView) => withChoice(spanView, Object.keys(analyses));

    /** The data keeps its view, because the URL may have moved on by the time that it is shown or exported. */
    async function load(spanView, fetchHistory, signal) {
      const view = toView(spanView);
      const { choice } = view;
      const analysis = analyses[choice.show];
      const hasTags = choice.tags.length >= (analysis.needsTwoTags ? 2 : 1);
      const query = { ...commonQuery(choice), ...analysis.query(choice) };
      const [response] = await Promise.all([
        hasTags ? fetchHistory(`analysis/${choice.show}`, view.span, query) : {},
        savedViews.load(signal),
      ]);
      return { analysis, response, view };
    }

    function layout(data, spanView) {
      const view = toView(spanView);
      const panels = [conditionsPanel(view), resultsPanel(analyses, data, view)];
      return div("parameters analysis", pickerPanel(view, view.choice.tags), div("stack", panels));
    }

    return {
      load,
      layout,
      tools: (spanView) => savedViews.controls(toView(spanView)),
      draw: ({ analysis, response, view }, { marks }) => response.basis && analysis.draw(response, { ...view, marks }),
      csvRows: ({ analysis, response, view }) => (response.basis ? analysis.csvRows(response, view) : []),
    };
  });
}

function resultsPanel(analyses, data, view) {
  const { show, unknownTags } = view.choice;
  const tab = ([name, { title }]) => button(title, () => setQuery({ show: name }), { ariaPressed: `${name === show}` });
  const tabs = Object.entries(analyses).map(tab);
  return panel(
    { title: t("Results"), className: "results" },
    div(
      "row",
      element("div", { className: "group", role: "group", ariaLabel: t("Kind of analysis") }, tabs),
      analyses[show].controls?.(view),
    ),
    unknownTags.length > 0 &&
      paragraph(t("This furnace has no such tag: {names}", { names: formatList(unknownTags) }), "problem"),
    data?.analysis === analyses[show] ? div("stack figures", results(data)) : loadingMessage(),
  );
}

function results({ analysis, response, view }) {
  if (response.basis) return [basisNotes(response.basis, view), analysis.layout(response, view)];
  const advice = analysis.needsTwoTags ? t("Select at least two tags.") : t("Select a tag.");
  return paragraph(emptyText(response, view.tags.size ? advice : t("This furnace has no readings yet.")), "empty");
}
