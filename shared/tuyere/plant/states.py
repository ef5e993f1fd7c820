"""The states and grades of a furnace. A furnace that cannot be scored is never called normal."""

from enum import StrEnum

GOOD_ABOVE = 50
POOR_BELOW = -50
WARNING_BELOW = -100
BAND_PERCENT = 90  # of the outcomes that a forecast's band should hold
CAUTION_LIMIT = 1  # every cause's level is scaled so that a caution begins here


class State(StrEnum):
    NORMAL = "normal"  # the fault monitor sees no trouble
    ALARM = "alarm"
    GRADED = "graded"  # the hour has a status index
    INCOMPLETE = "incomplete"  # data arrives, but too little of what the model needs
    WARMING_UP = "warming_up"
    STALE = "stale"
    OFF_BLAST = "off_blast"
    NO_MODEL = "no_model"


SCORED_STATES = State.NORMAL, State.ALARM


class Afterwards(StrEnum):
    """The mark of a result that was found by scoring the stored past. A model flatters the time that it learned."""

    IN_TRAINING = "in_training"
    OUT_OF_TRAINING = "out_of_training"


class CautionCause(StrEnum):
    """Why a furnace needs attention, short of an alarm."""

    RESTLESS = "restless"  # its signals swing more than usual
    DRIFTING = "drifting"  # a signal is on its way to an alarm
    LOW_WIND = "low_wind"  # operators are holding the wind down
    COOLING = "cooling"  # the hearth
    WARMING = "warming"


class SensorFault(StrEnum):
    """Why a tag is set aside."""

    MISSING = "missing"
    OUT_OF_RANGE = "out_of_range"
    FROZEN = "frozen"
    SPIKING = "spiking"
    IMPLAUSIBLE = "implausible"  # compared with related tags


class ForecastMethod(StrEnum):
    BOOSTED = "boosted"
    PAPER = "paper"
    NO_CHANGE = "no_change"  # because nothing did better in validation
    TRAILING_MEAN = "trailing_mean"  # likewise


class Grade(StrEnum):
    GOOD = "GOOD"
    NORMAL = "NORMAL"
    POOR = "POOR"
    WARNING = "WARNING"

    @classmethod
    def of(cls, index: float) -> "Grade":
        """Grade an index by the status paper's Table 7.

        >>> [Grade.of(index).value for index in (50.1, 50, -50, -100, -100.1)]
        ['GOOD', 'NORMAL', 'NORMAL', 'POOR', 'WARNING']
        """
        if index > GOOD_ABOVE:
            return cls.GOOD
        if index >= POOR_BELOW:
            return cls.NORMAL
        return cls.POOR if index >= WARNING_BELOW else cls.WARNING
