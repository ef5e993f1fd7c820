// The frame around every page: top bar, alarm strip, heading and banner.

import { byId } from "../dom.js";
import { describeState } from "../furnace-state.js";
import { session } from "../session.js";
import { joinWithDots } from "../text.js";
import { renderAlarmStrip } from "./alarm-strip.js";
import { renderBanner } from "./banner.js";
import { renderHeading } from "./heading.js";
import { renderTopBar } from "./top-bar.js";

export function renderFrame(context, page, redraw) {
  const state = context.furnace && describeState(context);
  document.body.classList.toggle("disconnected", Boolean(context.disconnected && session()));
  byId("main").dataset.page = page.name;
  renderTopBar(context, redraw);
  renderHeading(context, page);
  renderBanner(context, state);
  const urgent = renderAlarmStrip(context);
  document.title = joinWithDots(...new Set([urgent, state?.headline, context.furnace?.name, page.title, "Tuyere"]));
}
