// The tables of how each furnace's readings arrive, and of how many came too late.

import { furnaceColumn, numberColumn, timeColumn } from "../../lists.js";
import { tagsOf } from "../../tags.js";
import { formatList, t } from "../../text.js";
import { ageColumn, stateColumn } from "./columns.js";

const secondsColumn = (header, name) => numberColumn(header, (feed) => Math.round(feed[name]), String);

function tagNames(furnace, tags, count = tags.length) {
  const shown = formatList(tags.map(tagsOf(furnace).label), tags.length);
  return count > tags.length ? t("{shown} and {count} more", { shown, count: count - tags.length }) : shown;
}

const feedState = ({ state }) =>
  ({
    arriving: [t("Arriving")],
    steady: [t("No change lately")],
    too_late: [t("Too late"), true],
    stopped: [t("Stopped"), true],
  })[state];

export const feedsTable = (context) => ({
  name: "feeds",
  title: t("Feeds"),
  note: t("Learned from when readings arrive. A slow clock shows as a delay."),
  columns: [
    furnaceColumn(context),
    {
      header: t("Tags"),
      cell: ({ furnace, tags, tag_count }) => tagNames(furnace, tags, tag_count),
      className: "prose",
    },
    stateColumn(feedState),
    ageColumn(t("Last arrival"), ({ heard_at }) => heard_at, context),
    secondsColumn(t("Interval, s"), "rhythm_s"),
    secondsColumn(t("Delay, s"), "delay_s"),
    secondsColumn(t("Clock fast by, s"), "clock_ahead_s"),
    secondsColumn(t("Scoring delay, s"), "deferred_s"),
  ],
  items: context.overview.furnaces.flatMap(({ id, data }) => data.feeds.map((feed) => ({ ...feed, furnace: id }))),
  empty: t("No live reading has arrived."),
});

export const unscoredTable = (context) => ({
  name: "unscored",
  title: t("Unscored readings"),
  note: t("Readings of the last day that arrived too late to be scored. All are archived."),
  columns: [
    furnaceColumn(context),
    numberColumn(t("Too late"), ({ late }) => late),
    numberColumn(t("Sent again"), ({ repeated }) => repeated),
    timeColumn(t("Last late reading"), "last_late_at", context),
    { header: t("Tags"), cell: ({ furnace, last_late_tags }) => tagNames(furnace, last_late_tags), className: "prose" },
  ],
  items: context.overview.furnaces
    .map(({ id, data }) => ({ ...data.unscored, furnace: id }))
    .filter(({ late, repeated }) => late + repeated > 0),
  empty: t("Every reading came in time."),
});
