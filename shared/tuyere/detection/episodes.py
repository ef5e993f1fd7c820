"""Turning steps over the limit into alarms: one alarm for each condition, and none for its side effects."""

from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel

from tuyere.detection.hearth_alarm import HearthStep
from tuyere.detection.judged_step import JudgedStep
from tuyere.detection.side_effects import OWN_SIGNS, SUDDEN, explained_by, is_side_effect
from tuyere.durations import SECOND
from tuyere.messages.results import Diagnosis
from tuyere.plant.conditions import HEARTH_CONDITIONS, UNRECOGNISED, Condition, ConditionName, urgency
from tuyere.plant.states import State
from tuyere.streams.state import Obsolete


class AlarmEpisode(BaseModel):
    """A run of steps over the limit. It becomes an alarm at `raised_at`, if it lasts that long.

    `raised_by` is set if that was an earlier model. `steps_held_down` counts the quiet steps at low wind since it was
    last over the limit. After many it `is_dormant`: it stands only for the low wind, and hides no new trouble.
    """

    raised_at: datetime | None = None
    raised_by: str | None = None
    peak: float = 0.0
    contributions: dict[str, float] = {}
    diagnosis: Diagnosis | None = None
    age: int = 0
    steps_over: int = 0
    steps_since_over: int = 0
    steps_quiet: int = 0
    steps_held_down: int = 0
    is_dormant: bool = False
    steps_other: Obsolete = None

    @property
    def condition(self) -> ConditionName:
        return self.diagnosis.condition if self.diagnosis else UNRECOGNISED

    def exceed(self, step: JudgedStep, signals: Collection[str]) -> None:
        """Pass a step in which its `signals` are over the limit. The evidence kept is the strongest for its name."""
        statistic = step.statistic or 0
        if statistic > self.peak:
            self.peak = statistic
            self.diagnosis = step.diagnoses.get(self.condition, self.diagnosis)
        self.age += 1
        self.steps_over += 1
        self.steps_since_over = self.steps_quiet = self.steps_held_down = 0
        totals = self.contributions
        totals |= {signal: totals.get(signal, 0) + share for signal, share in step.shares.items() if signal in signals}

    def rest(self, step: JudgedStep, statistic: float | None) -> State | None:
        """Pass a step in which its own `statistic` is not over the limit. If that ends the alarm, say how."""
        rules = step.model.rules
        self.age += 1
        # Operators who hold the wind down have not found the trouble to be over.
        if step.low_wind and statistic is not None:
            self.steps_held_down += statistic <= rules.release
            # A leak or a low stock may only be out of sight, because the limits are wider at low wind.
            may_have_gone = self.condition in SUDDEN or self.condition == UNRECOGNISED
            self.is_dormant = may_have_gone and self.steps_held_down > rules.separate_steps
            self.steps_quiet = 0
            return None
        if step.high_resistance and self.condition == Condition.HANGING:
            self.steps_since_over = self.steps_quiet = 0
            return None
        self.steps_since_over += 1
        # Losing sight of a named condition is no sign that it has gone.
        is_lost = bool(self.contributions) and not self._in_sight(step.shares)
        is_in_doubt = self.condition != UNRECOGNISED and (is_lost or statistic is None)
        is_quiet = (statistic or 0) <= rules.release and not step.low_wind and not is_in_doubt
        self.steps_quiet = self.steps_quiet + 1 if is_quiet else 0
        # What has stood for days and is only just inside its limit will be out again soon.
        patience = max(rules.clear_steps, int(step.model.parameters.alarms.clear_share * self.age))
        if self.steps_quiet < patience and self.steps_since_over < rules.linger_steps:
            return None
        return State.INCOMPLETE if is_lost and step.state is State.NORMAL else step.state

    def _in_sight(self, known: Collection[str]) -> bool:
        """Whether the signal that has shown the most of this episode is still being judged."""
        return max(self.contributions, key=self.contributions.__getitem__) in known


Ended = list[tuple[AlarmEpisode, State]]


class EpisodeTracker(BaseModel):
    """A furnace's `standing` alarms, oldest first.

    While none of them is active, `rising` is the run of steps that may become one. `steps_shown` says for how long
    each condition without an alarm has shown.
    """

    standing: list[AlarmEpisode] = []
    rising: AlarmEpisode | None = None
    steps_shown: dict[ConditionName, int] = {}

    @property
    def of_statistic(self) -> list[AlarmEpisode]:
        """The standing alarms that come from D², which are all but the hearth's."""
        return [episode for episode in self.standing if episode.condition not in HEARTH_CONDITIONS]

    @property
    def active(self) -> list[AlarmEpisode]:
        """Those of them that account for what D² shows now."""
        return [episode for episode in self.of_statistic if not episode.is_dormant]

    @property
    def is_disturbed(self) -> bool:
        """Whether D² has raised an alarm, or is on its way to one."""
        return bool(self.rising or (self.standing and self.of_statistic))

    @property
    def gravest(self) -> AlarmEpisode | None:
        """Of two that are equally grave, the newer."""
        return max(reversed(self.standing), key=lambda episode: urgency(episode.condition), default=None)

    def follow(self, step: JudgedStep) -> Ended:
        """Move on by one step, and give the alarms that end in it."""
        ended = self._move_on(step)
        if not self.active:
            self._rise(step)
        news = self._news(step)
        self._count(news)
        for name, diagnosis in news.items():
            if self.active and (step.trips(name) or self.steps_shown[name] >= self._steps_to_raise(name, step)):
                del self.steps_shown[name]
                ended += self._tell(diagnosis, step)
        if not (self.rising or self.active):
            self.steps_shown = {}
        return ended + self._end_superseded()

    def follow_hearth(self, hearth: HearthStep, time: datetime, statistic: float | None) -> Ended:
        """Bring the hearth's alarm up to date, and give it if it has ended."""
        own = next((episode for episode in self.standing if episode.condition in HEARTH_CONDITIONS), None)
        ended = []
        if own and not (hearth.alarm and hearth.alarm.diagnosis.condition == own.condition):
            ended.append(self._end(own, State.ALARM if hearth.alarm else hearth.ended_by))
            own = None
        if hearth.alarm:
            own = own or self._raise(AlarmEpisode(), time)
            own.diagnosis = hearth.alarm.diagnosis
            own.contributions = hearth.alarm.contributions
            own.peak = max(own.peak, statistic or 0)
        return ended

    def take_over(self, old: "EpisodeTracker", old_model_id: str) -> None:
        """The old model's alarms go on. Nobody was told of this one's, so they must be raised again."""
        unseen = self.active
        self.steps_shown |= {episode.condition: episode.steps_over for episode in unseen}
        self.standing = [each.model_copy(update={"raised_by": each.raised_by or old_model_id}) for each in old.standing]
        if self.active:
            self.rising = None
        elif unseen:
            self.rising = unseen[0].model_copy(update={"raised_at": None})

    def _move_on(self, step: JudgedStep) -> Ended:
        active = self.active
        ended = []
        for episode in self.of_statistic:
            others = [other.condition for other in active if other is not episode]
            signals = _signals_of(episode.condition, others, step) if others else step.shares
            statistic = step.statistic_of(signals) if others else step.statistic
            is_old_slip = episode.condition == Condition.SLIP and episode.age > step.model.rules.separate_steps
            is_over = step.exceeds(statistic) or step.trips(episode.condition) or (step.tripped and not others)
            if is_old_slip and step.trips(Condition.SLIP):
                ended.append(self._end(episode, State.ALARM))  # this is another slip
            elif is_over and not episode.is_dormant:
                episode.exceed(step, signals)
            elif state := episode.rest(step, statistic):
                ended.append(self._end(episode, state))
        return ended

    def _end_superseded(self) -> Ended:
        """A dormant alarm makes way for a new one of its condition."""
        told = [episode.condition for episode in self.active]
        return [self._end(each, State.ALARM) for each in self.standing if each.is_dormant and each.condition in told]

    def _rise(self, step: JudgedStep) -> None:
        """The first alarm needs only D² to stay over the limit, and takes the name that it has by then."""
        if step.is_over:
            rising = self.rising = self.rising or AlarmEpisode()
            rising.exceed(step, step.shares)
            rising.diagnosis = next(iter(step.diagnoses.values()), None)
            if step.tripped or rising.steps_over >= step.model.rules.raise_steps:
                self._raise(rising, step.time)
                self.rising = None
        elif self.rising:
            # A step that cannot be judged only pauses the count.
            self.rising.steps_since_over += 1
            if step.statistic is not None or self.rising.steps_since_over >= step.model.rules.clear_steps:
                self.rising = None

    def _news(self, step: JudgedStep) -> dict[ConditionName, Diagnosis]:
        """What shows in this step and has no alarm. Another condition may be what keeps D² up, so it needs more."""
        if not step.diagnoses:
            return {}
        told = [episode.condition for episode in self.active]
        named = {name: each for name, each in step.diagnoses.items() if name != UNRECOGNISED and name not in told}
        news: dict[ConditionName, Diagnosis] = {
            name: diagnosis
            for name, diagnosis in named.items()
            if step.trips(name) or self._to_rename(name, step) or step.exceeds(step.statistic_of(OWN_SIGNS[name]))
        }
        if told and UNRECOGNISED not in told and SUDDEN.isdisjoint([*told, *news]):
            rest = step.unexplained([*told, *news])
            if step.trips(UNRECOGNISED):
                news[UNRECOGNISED] = step.diagnoses[UNRECOGNISED]
            elif step.exceeds(step.statistic_of(rest)):
                news[UNRECOGNISED] = step.unrecognised(rest)
        return news

    def _count(self, shown: Collection[ConditionName]) -> None:
        """A step without a condition takes one off its count, so that one which flickers is still told in the end."""
        for name in shown:
            self.steps_shown[name] = self.steps_shown.get(name, 0) + 1
        counts = {name: count if name in shown else count - 1 for name, count in self.steps_shown.items()}
        self.steps_shown = {name: count for name, count in counts.items() if count > 0}

    def _to_rename(self, name: ConditionName, step: JudgedStep) -> AlarmEpisode | None:
        """The alarm without a name, if there is one and this condition accounts for it."""
        episodes = {episode.condition: episode for episode in self.active}
        unnamed = episodes.get(UNRECOGNISED)
        if unnamed is None or step.exceeds(step.statistic_of(step.unexplained([*episodes, name]))):
            return None
        leader = max(unnamed.contributions, key=unnamed.contributions.__getitem__, default=None)
        return unnamed if leader is None or explained_by(name, [leader]) else None

    def _steps_to_raise(self, name: ConditionName, step: JudgedStep) -> int:
        model = step.model
        if not any(is_side_effect(name, of=episode.condition) for episode in self.active):
            return model.rules.raise_steps
        if name == Condition.LOW_STOCKLINE:  # the stock takes a while to be filled again
            return model.rules.separate_steps
        return model.inputs.steps_in(model.parameters.alarms.side_effect_delay, fewest=model.rules.raise_steps)

    def _tell(self, diagnosis: Diagnosis, step: JudgedStep) -> Ended:
        """A young alarm without a name gets this one. An old one was dealt with long ago, so it makes way."""
        unnamed = self._to_rename(diagnosis.condition, step)
        if unnamed and unnamed.age <= step.model.rules.separate_steps:
            unnamed.diagnosis = diagnosis
            return []
        episode = AlarmEpisode()
        episode.exceed(step, _signals_of(diagnosis.condition, [each.condition for each in self.active], step))
        episode.diagnosis = diagnosis
        self._raise(episode, step.time)
        return [self._end(unnamed, State.ALARM)] if unnamed else []

    def _raise(self, episode: AlarmEpisode, time: datetime) -> AlarmEpisode:
        """An alarm is known by its time, so a second one in the same step is put a second earlier."""
        while any(other.raised_at == time for other in self.standing):
            time -= SECOND
        episode.raised_at = time
        self.standing.append(episode)
        return episode

    def _end(self, episode: AlarmEpisode, state: State) -> tuple[AlarmEpisode, State]:
        self.standing = [other for other in self.standing if other is not episode]
        return episode, state


def _signals_of(condition: ConditionName, others: list[ConditionName], step: JudgedStep) -> Collection[str]:
    """The signals that keep an alarm standing, beside those of other conditions."""
    if condition == UNRECOGNISED:
        return step.unexplained(others)
    if condition == Condition.SLIP and Condition.LOW_STOCKLINE in others:
        return ()  # a slip is soon over, and a stock that stays low has its own alarm
    if condition not in (Condition.HANGING, Condition.CHANNELING):
        return OWN_SIGNS[condition]
    # A hang or a channel upsets the whole furnace, and is not over until all that is calm which nothing else explains.
    claims = (
        OWN_SIGNS[other] for other in others if other in OWN_SIGNS and (other in step.diagnoses or other not in SUDDEN)
    )
    claimed = set[str]().union(*claims)
    if condition in step.diagnoses:
        claimed -= OWN_SIGNS[condition]
    return step.shares.keys() - claimed
