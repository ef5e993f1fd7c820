// Moves a chart's cursor and zooms it, by mouse, touch or keyboard.

import { clamp } from "../math.js";

const MIN_DRAG_PX = 8;
const SHIFT_KEY_STEPS = 20;

/** Pointing or tapping moves the group's cursor. Dragging calls its `drag` with the span. */
export function bindPointer(plot, group) {
  const { over } = plot;
  const pointerX = ({ clientX }) => clamp(clientX - over.getBoundingClientRect().left, 0, over.clientWidth);
  const timeAt = (left) => plot.posToVal(left, "x");
  const showSelection = (left, right) =>
    plot.setSelect({ left, width: right - left, top: 0, height: over.clientHeight }, false);
  let dragStart = null;
  const dragRange = (event) => [dragStart, pointerX(event)].sort((a, b) => a - b);

  over.onpointerdown = (event) => {
    group.moveCursor(timeAt(pointerX(event)));
    if (!group.drag || event.button) return;
    dragStart = pointerX(event);
    over.setPointerCapture(event.pointerId);
  };
  over.onpointermove = (event) => {
    group.moveCursor(timeAt(pointerX(event)));
    if (dragStart !== null) showSelection(...dragRange(event));
  };
  over.onpointerup = (event) => {
    const [left, right] = dragRange(event);
    if (dragStart !== null && right - left >= MIN_DRAG_PX) group.drag(timeAt(left), timeAt(right));
  };
  over.onlostpointercapture = () => {
    dragStart = null;
    showSelection(0, 0);
  };
  // After a touch the cursor stays, because the user must lift the finger to read the chart.
  over.onpointerleave = ({ pointerType }) => pointerType === "touch" || group.moveCursor(null);
}

/** `shown()` returns the chart's `{ start, end, times }`, where `times` are those that have a value. */
export function bindKeys(target, group, shown) {
  target.onblur = () => group.moveCursor(null);
  target.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { start, end, times } = shown();
    const cursor = group.time();
    const steps = event.shiftKey ? SHIFT_KEY_STEPS : 1;
    const half = (end - start) / 2;
    const centre = cursor ?? start + half;
    const zoomBy = (by) => () => group.zoom(centre - by * (centre - start), centre + by * (end - centre));
    const panBy = (by) => () => group.zoom(start + by, end + by);
    const step = (ahead) => group.moveCursor(ahead[steps - 1] ?? ahead.at(-1) ?? cursor);
    const action = {
      ArrowLeft: () => step(times.filter((time) => time < (cursor ?? Infinity)).reverse()),
      ArrowRight: () => step(times.filter((time) => time > (cursor ?? -Infinity))),
      Home: () => group.moveCursor(times[0] ?? null),
      End: () => group.moveCursor(times.at(-1) ?? null),
      Escape: () => group.moveCursor(null),
      ...(group.zoom && {
        "+": zoomBy(0.5),
        "=": zoomBy(0.5),
        "-": zoomBy(2),
        PageUp: panBy(-half),
        PageDown: panBy(half),
      }),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };
}
