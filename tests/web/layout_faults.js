// Added to a page before it loads. `layoutFaults()` then lists what a person could not read or reach on it.

const MIN_PLOT_SHARE = 0.5; // of its chart's width
const MIN_PLOT_HEIGHT_PX = 50;
const MIN_CHARACTERS_A_LINE = 6;

// Charts are drawn on canvases, so their labels are noted as they are drawn.
const drawnLabels = new WeakMap();
const { clearRect, fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.clearRect = function (...values) {
  drawnLabels.set(this.canvas, []);
  clearRect.apply(this, values);
};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y) {
  const { actualBoundingBoxLeft: before, actualBoundingBoxRight: after } = this.measureText(text);
  if (String(text)) drawnLabels.get(this.canvas)?.push({ text, y, left: x - before, right: x + after });
  fillText.call(this, text, x, y);
};

const box = (node) => node.getBoundingClientRect();
const describe = (node) => `${node.localName}.${node.classList} “${node.textContent.trim().slice(0, 40)}”`;
const ancestors = (node) => (node === document.body ? [] : [node, ...ancestors(node.parentElement)]);

/** Text that is kept only for screen readers is clipped to nothing. */
const isShown = (node) =>
  node.checkVisibility() && ancestors(node).every((each) => getComputedStyle(each).clipPath === "none");

const hasStickyNames = (table) => getComputedStyle(table.querySelector("td")).position === "sticky";

function* textFaults(text) {
  const range = new Range();
  range.selectNode(text);
  const { left, right, bottom, width } = box(range);
  if (!width) return;
  const parent = text.parentElement;
  const lines = new Set([...range.getClientRects()].map(({ top }) => top)).size;
  if (lines > 3 && text.length / lines < MIN_CHARACTERS_A_LINE) yield `squeezed: ${describe(parent)}`;
  for (const frame of ancestors(parent)) {
    const { overflowX, overflowY } = getComputedStyle(frame);
    // A table of numbers may scroll sideways under its names, as long as nothing in it has to be pressed.
    if (frame.matches(".sideways") && hasStickyNames(frame) && !parent.closest("button")) return;
    if (overflowX === "visible" && !frame.matches(".panel, .card, .banner, .readout, dialog")) continue;
    const edges = box(frame);
    const isBelow = bottom > edges.bottom + 3 && overflowY !== "auto";
    if (left < edges.left - 1 || right > edges.right + 1 || isBelow) return yield `cut: ${describe(parent)}`;
    if (overflowY === "auto") return;
  }
}

function* chartFaults(chart) {
  const canvas = chart.querySelector("canvas");
  const [whole, plot] = [canvas, chart.querySelector(".u-over")].map(box);
  const hasAxes = whole.bottom - plot.bottom > 10;
  if (!hasAxes || chart.querySelector(".message").textContent) return;
  const name = chart.querySelector(".plot").ariaLabel?.slice(0, 40);
  const hasRows = chart.matches(".heatmap, .timeline");
  const labels = drawnLabels.get(canvas) ?? [];
  const times = labels.filter(({ y }) => y > plot.bottom - whole.top + 2);
  const values = labels.filter(({ right }) => right <= plot.left - whole.left);
  if (plot.width < MIN_PLOT_SHARE * box(chart).width) yield `narrow chart: ${name}`;
  if (!hasRows && plot.height < MIN_PLOT_HEIGHT_PX) yield `low chart: ${name}`;
  if (times.length < 2) yield `bare horizontal axis: ${name}`;
  if (!hasRows && new Set(values.map(({ text }) => text)).size < 2) yield `bare value axis: ${name}`;
  if (times.some(({ left }, i) => i > 0 && left < times[i - 1].right)) yield `overlapping numbers: ${name}`;
  for (const { text, left, right } of labels) if (left < -1 || right > whole.width + 1) yield `cut: ${text} in ${name}`;
}

window.layoutFaults = async () => {
  // One frame lays out the page, and by the next the charts have been drawn at their new size.
  await new Promise(requestAnimationFrame);
  await new Promise(requestAnimationFrame);
  const faults = [];
  const { scrollWidth, clientWidth } = document.documentElement;
  if (scrollWidth > clientWidth) faults.push(`the page is ${scrollWidth} px wide`);
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  while (texts.nextNode()) {
    const { data, parentElement } = texts.currentNode;
    // An alarm's mark on a chart is as long as the alarm, and shows its name when it is pointed at.
    const isChecked = data.trim() && !parentElement.closest(".lane, textarea") && isShown(parentElement);
    if (isChecked) faults.push(...textFaults(texts.currentNode));
  }
  for (const chart of document.querySelectorAll(":is(.chart, .xy):has(canvas)")) {
    if (isShown(chart)) faults.push(...chartFaults(chart));
  }
  return [...new Set(faults)];
};
