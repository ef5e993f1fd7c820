"""The words that logs use for each condition."""

import re

from tuyere.plant.conditions import PLANNED_STOP, Condition, ConditionOrStop

_WORDS = {
    Condition.HANGING: r"\b(hang(s|ing|up)?|hung)\b|悬料",
    Condition.SLIP: r"\bslip(s|ped|ping|page)?\b|[崩塌滑]料",
    Condition.CHANNELING: r"\bchannell?ing\b|^(gas )?channel$|管道行程|^管道$",
    Condition.COLD_HEARTH: r"\b(cold|chill(ed|ing)?) ?(hearth|furnace)\b|\bhearth (cooling$|chill)|炉凉",
    Condition.HOT_HEARTH: r"\b(hot|overheated) ?(hearth|furnace)\b|\bhearth overheat|炉热",
    Condition.LOW_STOCKLINE: r"\blow ?(stock ?(line|level)?|burden level)\b|\bstock ?(line|level) low\b|低料线",
    Condition.WATER_LEAK: r"\b(water|tuyere|stave|cooler) ?(leak(s|age|ing)?|ingress)\b|漏水",
}
_PLANNED = (
    r"^((wind|blow|shut) ?(down|out|off)|off ?blast|stoppage|maintenance|休风)$|"
    r"\b(planned|scheduled) (wind ?down|stop|shut ?down|outage|maintenance)|(?<!非)计划休风"
)
_NEGATION = r"\b(no|not|non|without)\b"


def parse_event_kind(text: str) -> ConditionOrStop | None:
    """Return the condition or the planned stop that a log's text names, or None if that is not certain.

    >>> [str(parse_event_kind(text)) for text in ("Channelling", "COLD-HEARTH", "Planned stop", "Unplanned stop")]
    ['channeling', 'cold_hearth', 'wind_down', 'None']
    >>> parse_event_kind("hanging, then a slip"), parse_event_kind("rod stuck, no hanging")
    (None, None)
    """
    words = re.sub(r"[\W_]+", " ", text.casefold()).strip()
    if re.search(_NEGATION + r"(?! \d)", words):  # "no. 12" is a tuyere's number
        return None
    if named := [condition for condition, pattern in _WORDS.items() if re.search(pattern, words)]:
        return named[0] if len(named) == 1 else None
    return PLANNED_STOP if re.search(_PLANNED, words) else None
