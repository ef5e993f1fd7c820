// Reading and zooming a chart by mouse, finger or keyboard.

const LEAST_DRAG_PX = 8;
const STRIDE = 20;

/** Pointing or tapping moves the group's cursor, and dragging hands it a span. */
export function bindPointer(plot, group) {
  const { over } = plot;
  const place = ({ clientX }) => Math.min(Math.max(clientX - over.getBoundingClientRect().left, 0), over.clientWidth);
  const timeAt = (left) => plot.posToVal(left, "x");
  const mark = (left, right) => plot.setSelect({ left, width: right - left, top: 0, height: over.clientHeight }, false);
  let began = null;
  const dragged = (event) => [began, place(event)].sort((a, b) => a - b);

  over.onpointerdown = (event) => {
    group.point(timeAt(place(event)));
    if (!group.drag || event.button) return;
    began = place(event);
    over.setPointerCapture(event.pointerId);
  };
  over.onpointermove = (event) => {
    group.point(timeAt(place(event)));
    if (began !== null) mark(...dragged(event));
  };
  over.onpointerup = (event) => {
    const [left, right] = dragged(event);
    if (began !== null && right - left >= LEAST_DRAG_PX) group.drag(timeAt(left), timeAt(right));
  };
  over.onlostpointercapture = () => {
    began = null;
    mark(0, 0);
  };
  // A finger must be lifted to read what was under it.
  over.onpointerleave = ({ pointerType }) => pointerType === "touch" || group.point(null);
}

/** `shown()` gives the chart's span and the times at which it has something to say. */
export function bindKeys(target, group, shown) {
  target.onblur = () => group.point(null);
  target.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { start, end, times } = shown();
    const at = group.time();
    const stride = event.shiftKey ? STRIDE : 1;
    const half = (end - start) / 2;
    const centre = at ?? start + half;
    const scale = (by) => () => group.zoom(centre - by * (centre - start), centre + by * (end - centre));
    const shift = (by) => () => group.zoom(start + by, end + by);
    const step = (ahead) => group.point(ahead[stride - 1] ?? ahead.at(-1) ?? at);
    const action = {
      ArrowLeft: () => step(times.filter((time) => time < (at ?? Infinity)).reverse()),
      ArrowRight: () => step(times.filter((time) => time > (at ?? -Infinity))),
      Home: () => group.point(times[0] ?? null),
      End: () => group.point(times.at(-1) ?? null),
      Escape: () => group.point(null),
      ...(group.zoom && {
        "+": scale(0.5),
        "=": scale(0.5),
        "-": scale(2),
        PageUp: shift(-half),
        PageDown: shift(half),
      }),
    }[event.key];
    if (!action) return;
    event.preventDefault();
    action();
  };
}
