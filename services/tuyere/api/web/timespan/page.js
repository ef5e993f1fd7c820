// What the pages over a span of time share: the bar that chooses it, loading, and export.

import { RefusedError, get } from "../api.js";
import { createChartGroup } from "../charts/group.js";
import { downloadCsv } from "../csv.js";
import { button, render } from "../dom.js";
import { formatDateTime } from "../format.js";
import { t } from "../text.js";
import { spanToolbar } from "./toolbar.js";
import { spanFromUrl, toApiSpan, zoomQuery } from "./url.js";

const QUICKEST_S = 2;
const SLOWEST_S = 120;
const OLD_DATA_S = 30;
// About as often as a chart moves by a pixel.
const PIXELS = 1000;

/**
 * `ask(path, span, query)` gets a furnace's history. A refusal is answered as `{ refused }`, since it concerns one
 * chart and not the page.
 */
export const historyFetcher = (furnace, signal) => (path, span, query) =>
  get(`/furnaces/${furnace.id}/${path}`, { ...toApiSpan(span), ...query }, { signal }).catch((error) => {
    if (error instanceof RefusedError && [404, 422].includes(error.status)) return { refused: error.message };
    throw error;
  });

/**
 * A page for the stage. `build(group)` returns its parts, in which a view is a scene with its `span`:
 *
 *   load(view, ask)        async; its answer goes to the others, and is null until the first one has come
 *   draw(answer, view)     the charts, once for each load
 *   layout(answer, view)   what stands under the bar, at every update
 *   rows(answer, view)     for CSV
 *   tools(view)            optional controls for the bar
 */
export function createSpanPage(root, { getContext, setQuery }, { usual, shortest, presets }, build) {
  const viewOf = (context) => ({ ...context, span: spanFromUrl(context, { usual, shortest }) });
  const zoom = (start, end) => setQuery(zoomQuery(start, end, viewOf(getContext()).span, shortest));
  const group = createChartGroup(zoom);
  const parts = build(group);
  let loaded = null;

  function save() {
    const { furnace, route, span, zone } = loaded.view;
    const begun = formatDateTime(span.start, zone).slice(0, 16).replace(" ", "-").replace(":", "");
    downloadCsv(`${furnace.id}-${route.name}-${begun}.csv`, parts.rows(loaded.response, loaded.view));
  }

  return {
    async load(context, signal) {
      const view = viewOf(context);
      const response = await parts.load(view, historyFetcher(context.furnace, signal));
      signal.throwIfAborted();
      loaded = { response, view };
      parts.draw(response, view);
    },
    update(context) {
      const view = viewOf(context);
      const waiting = String(loaded?.view.route.query) !== String(context.route.query);
      root.classList.toggle("waiting", waiting);
      const tools = [parts.tools?.(view), button(t("Export CSV"), save, { disabled: waiting })];
      // What is said beside the charts must be of the span that they show.
      const shown = { ...view, span: loaded?.view.span ?? view.span };
      render(
        root,
        spanToolbar(view, { presets, shortest, zoom, setQuery, tools }),
        parts.layout(loaded?.response ?? null, shown),
      );
    },
    get refreshS() {
      const span = loaded?.view.span;
      if (!span) return QUICKEST_S;
      const moving = span.live || span.end > loaded.view.now;
      return Math.min(Math.max(span.length / PIXELS, moving ? QUICKEST_S : OLD_DATA_S), SLOWEST_S);
    },
    leave: group.destroy,
  };
}
