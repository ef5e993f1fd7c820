// The form that asks for a training. It is built once, so nothing that arrives later disturbs what is typed.

import { RefusedError, send } from "../api.js";
import { button, div, element, link, paragraph, setText } from "../dom.js";
import { DAY, HOUR, formatDuration, formatInputTime, parseTime, toSeconds } from "../format.js";
import { createForm } from "../forms.js";
import { navigate } from "../router.js";
import { joinSentences, t } from "../text.js";
import { toApiSpan } from "../timespan/url.js";
import { field, panel, select } from "../widgets.js";
import { createExclusions } from "./exclusions.js";
import { KINDS, kindName, methodName, modelsUrl } from "./labels.js";
import { timeInput } from "./span-list.js";
import { createTagChoice } from "./tag-choice.js";

/** `order` is what to begin with: a kind, and whatever else an earlier version was asked for. */
export function createOrderForm(tools, models, order) {
  const context = tools.getContext();
  const { furnace, zone } = context;
  const kinds = KINDS.map((each) => [each, kindName(each)]);
  const kind = select({ onchange: changeKind }, kinds, order.kind);
  const [from, to] = [timeInput({ oninput: changePeriod }), timeInput({ oninput: changePeriod })];
  const method = element("select");
  const step = element("input", { type: "number", min: 1, max: DAY, value: order.step_s ?? "" });
  const stepField = field(t("Step (s)"), step, t("Empty: chosen from the data"));
  const advice = element("p", { className: "note", role: "status" });
  const tags = createTagChoice(models.tags, order.tags, context);
  const exclusions = createExclusions(tools, period, order.excluded ?? []);
  let isUsual = !order.start;

  function period() {
    const [start, end] = [from, to].map(({ value }) => parseTime(value, zone));
    return start !== null && end > start ? { start, end } : null;
  }

  function setPeriod(span) {
    if (span) [from.value, to.value] = [span.start, span.end].map((time) => formatInputTime(toSeconds(time), zone));
    judgePeriod();
  }

  function usePeriodAsUsual() {
    isUsual = true;
    setPeriod(models[kind.value].period);
  }

  function changePeriod() {
    isUsual = false;
    judgePeriod();
  }

  function judgePeriod() {
    to.setCustomValidity(period() ? "" : t("The end must be after the start."));
    setText(
      advice,
      period() ? periodAdvice(period(), models[kind.value], furnace) : t("The end must be after the start."),
    );
    if (root.isConnected) tools.reload();
  }

  function offerMethods(chosen) {
    const { methods, active } = models[kind.value];
    method.replaceChildren(...methods.map((each) => new Option(methodName(kind.value, each), each)));
    method.value = [chosen, active?.method, methods[0]].find((each) => methods.includes(each));
    stepField.hidden = step.disabled = kind.value !== "monitor";
  }

  function changeKind() {
    offerMethods();
    setPeriod(isUsual && models[kind.value].period);
  }

  async function onSubmit() {
    if (tags.value()?.length === 0) throw new RefusedError(t("Tick at least one tag."), 422);
    await send("POST", `/furnaces/${furnace.id}/jobs`, {
      kind: kind.value,
      ...toApiSpan(period()),
      tags: tags.value(),
      excluded: exclusions.spans().map(toApiSpan),
      method: method.value,
      step_s: (!step.disabled && step.valueAsNumber) || null,
    });
    navigate(modelsUrl(furnace));
  }

  const root = createForm(
    { submitLabel: t("Start training"), onSubmit, extraButtons: link(modelsUrl(furnace), t("Cancel"), "button") },
    panel(
      { title: t("Train a model"), note: t("It becomes a candidate. Nothing changes until it is activated.") },
      div(
        "row filters",
        field(t("Kind of model"), kind),
        field(t("From"), from),
        field(t("To"), to),
        button(t("Usual period"), usePeriodAsUsual),
        paragraph(t("Plant time ({zone})", { zone }), "note zone"),
      ),
      advice,
    ),
    panel(
      { title: t("Spans to leave out"), note: t("Drag across any time that the model should not learn as normal") },
      exclusions.root,
    ),
    panel({ title: t("Tags") }, tags.root),
    element(
      "details",
      { className: "panel", open: Boolean(order.step_s) },
      element("summary", {}, t("Method and step")),
      div("row advanced", field(t("Method"), method), stepField),
    ),
  );
  // Enter ends a date or a search, and must not start a training that is half specified.
  root.onkeydown = ({ key, target }) => !(key === "Enter" && target instanceof HTMLInputElement);
  offerMethods(order.method);
  setPeriod(order.start ? order : models[order.kind].period);
  return { root, load: exclusions.load, leave: exclusions.leave };
}

function periodAdvice({ start, end }, { active, needed_h }, { data }) {
  const later = toSeconds(data.end) - Math.max(end, toSeconds(active?.trained_to) || 0);
  const comparison =
    later >= HOUR
      ? t("That leaves {length} of later data to compare it with the active model.", { length: formatDuration(later) })
      : t("No later data is left, so it cannot be compared with the active model until more arrives.");
  return joinSentences(
    t("The period is {length} long.", { length: formatDuration(end - start) }),
    end - start < needed_h * HOUR && t("At least {length} is advised.", { length: formatDuration(needed_h * HOUR) }),
    active && comparison,
  );
}
