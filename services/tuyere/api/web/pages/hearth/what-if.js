// The panel in which anyone tries changes of the levers, and sees their effect beside that of no change.

import { COURSE_H, FORECAST_H, LEVERS, LEVER_UNITS } from "/constants.js";
import { afterwardsText } from "../../afterwards.js";
import { RefusedError, errorMessage, isRequestError, send } from "../../api.js";
import { button, div, element, inline, paragraph, persistent, strong } from "../../dom.js";
import { openDraft } from "../../drafts.js";
import { formatChance, formatMinute, formatRange, toSeconds } from "../../format.js";
import { describePresentAdvice, withheldText } from "../../hearth/advice.js";
import { delayText, hasChanges, inLeverOrder, leverName, leverValue } from "../../hearth/levers.js";
import { degrees, describeHearth, temperatureText } from "../../hearth/state.js";
import { warning } from "../../models/labels.js";
import { sideBySide } from "../../models/views/side-by-side.js";
import { joinClauses, joinSentences, lowerFirst, t } from "../../text.js";
import { panel } from "../../widgets.js";

const ARROW_STEPS = { coal: 0.1, blast_temperature: 5, wind: 50 };
const TYPING_PAUSE_MS = 200;

export function createWhatIf({ furnace }, redraw) {
  const draft = openDraft(`what-if ${furnace.id}`);
  const inputs = Object.fromEntries(LEVERS.map((lever) => [lever, leverInput(lever)]));
  let hour = null;
  let answer = {}; // `trial`, or else `problem` and the `lever` that it concerns
  let latestRequest;
  let timer;

  function leverInput(lever) {
    const value = draft.get()?.[lever] ?? "";
    const properties = { type: "number", id: `try-${lever}`, step: ARROW_STEPS[lever] ?? 1, placeholder: "0" };
    return persistent(element("input", { ...properties, value, oninput: onInput }));
  }

  function onInput() {
    draft.set(Object.fromEntries(LEVERS.map((lever) => [lever, inputs[lever].value])));
    askSoon();
    redraw();
  }

  /** The last answer is dropped at once, so that it is never shown beside other amounts or another hour. */
  function askSoon() {
    answer = {};
    latestRequest = null;
    clearTimeout(timer);
    if (hour) timer = setTimeout(ask, TYPING_PAUSE_MS);
  }

  async function ask() {
    const request = fetchAnswer(furnace, hour, inputs);
    latestRequest = request;
    const fetched = await request;
    if (request !== latestRequest) return;
    answer = fetched;
    redraw();
  }

  function fill(changes) {
    for (const lever of LEVERS) inputs[lever].value = changes[lever] ?? "";
    onInput();
  }

  function setHour(next) {
    const isSame = next?.time === hour?.time;
    hour = next;
    if (!isSame) askSoon();
  }

  function show(context) {
    const header = { title: t("What if"), className: "what-if" };
    if (!hour) return panel(header, paragraph(t("There is no current course to try a change on."), "empty"));
    if (!hasChanges(hour.levers)) return panel(header, paragraph(t("The plant sends no lever to try."), "empty"));
    const { hearth } = context.furnace;
    const isPresent = hour.time === hearth.time && describeHearth(context).isKnown;
    const time = formatMinute(toSeconds(hour.time), context.furnace);
    const isWithheld = isPresent && describePresentAdvice(context).verdict === "none";
    const tools = [
      hasChanges(hour.advice) && !isWithheld && button(t("Try the advice"), () => fill(hour.advice)),
      button(t("Clear"), () => fill({})),
    ];
    return panel(
      { ...header, note: t("From {time}", { time }), tools },
      !isPresent && paragraph(afterwardsText(hour) ?? t("This is a past hour, as it was known then."), "caveat"),
      isPresent && withheldWarning(hearth.withheld_because),
      inLeverOrder(hour.levers).map(([lever, state]) => leverRow(lever, state, inputs[lever], answer)),
      !answer.lever && problemLine(answer.problem),
      element("div", { className: "effects", ariaLive: "polite" }, effects(hour, answer.trial)),
    );
  }

  return { setHour, show, trial: () => answer.trial };
}

async function fetchAnswer(furnace, hour, inputs) {
  const levers = Object.keys(hour.levers);
  const unreadable = levers.find((lever) => inputs[lever].validity.badInput);
  if (unreadable) return { lever: unreadable, problem: t("Type a number, such as 1.5 or -20.") };
  const amounts = levers.map((lever) => [lever, inputs[lever].valueAsNumber]);
  const changes = Object.fromEntries(amounts.filter(([, amount]) => amount));
  if (!hasChanges(changes)) return {};
  try {
    return { trial: await send("POST", `/furnaces/${furnace.id}/hearth/what-if`, { changes, time: hour.time }) };
  } catch (error) {
    if (!isRequestError(error)) throw error;
    return error instanceof RefusedError ? describeRefusal(error, changes, hour) : { problem: errorMessage(error) };
  }
}

/** The API's message is in English. It names the lever whose change is too large. */
function describeRefusal(error, changes, { levers }) {
  const negative = Object.keys(changes).find((lever) => levers[lever].value + changes[lever] < 0);
  if (negative) {
    const values = { lever: leverName(negative), value: leverValue(negative, levers[negative].value) };
    return { lever: negative, problem: t("{lever} is at {value}, and cannot go under 0.", values) };
  }
  const lever = Object.keys(changes).find((name) => error.message.includes(name));
  const problem = lever ? t("This change is too large to work out. Try a smaller one.") : errorMessage(error);
  return { lever, problem };
}

const problemLine = (text, id = "") => text && element("p", { className: "problem", role: "alert", id }, text);

const withheldWarning = (cause) =>
  cause && warning(joinSentences(withheldText(cause), t("The course does not allow for it.")));

function leverRow(lever, state, input, { lever: wrongLever, problem, trial }) {
  const isWrong = wrongLever === lever;
  const limit = trial?.limits[lever];
  input.ariaInvalid = String(isWrong);
  input.setAttribute("aria-describedby", `${input.id}-problem`);
  const hint = joinClauses([t("At {value}", { value: leverValue(lever, state.value) }), delayText(state)]);
  return element(
    "div",
    { className: "lever", dataset: { key: lever } },
    element("label", { htmlFor: input.id }, strong(leverName(lever)), inline("note", hint)),
    input,
    inline("note", LEVER_UNITS[lever]),
    isWrong && problemLine(problem, `${input.id}-problem`),
    limit && warning(limitText(limit, lever, state)),
  );
}

function limitText(limit, lever, { range: [low, high] }) {
  if (limit === "flame_temperature") return t("This takes the flame temperature past its limit.");
  const range = formatRange(low, high, (value) => leverValue(lever, value));
  return t("This takes the {lever} outside its range, {range}.", { lever: lowerFirst(leverName(lever)), range });
}

function effects(hour, trial) {
  const figure = (name, text) => [name, (run) => (run ? text(run) : "–")];
  const levelAfter = (hours) =>
    figure(t("Level in {hours} h", { hours }), ({ course }) => temperatureText(course.expected[hours - 1]));
  const figures = [
    levelAfter(FORECAST_H),
    levelAfter(COURSE_H),
    figure(t("Chance of cold in {hours} h", { hours: FORECAST_H }), ({ course }) => formatChance(course.chance_cold)),
    hour.flame_temperature !== null &&
      figure(t("Flame temperature"), ({ flame_temperature }) => temperatureText(flame_temperature)),
  ];
  const sides = [
    { name: t("With no change"), run: hour },
    { name: t("With your change"), run: trial },
  ];
  const range = hour.flame_range && formatRange(...hour.flame_range, degrees);
  return [
    sideBySide(figures, sides),
    range && div("note", t("Advice keeps the flame temperature within {range} °C.", { range })),
  ];
}
