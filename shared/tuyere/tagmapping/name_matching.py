"""Matches column headings to tags. A match is sure only if every word of the heading is understood."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass, replace

from tuyere.plant.tag_types import FAMILIES
from tuyere.plant.tags import TAGS, known_tag, spelling_key
from tuyere.plant.units import is_unit
from tuyere.tagmapping.synonyms import LETTERS, PAPER_CODES, PHRASES, PLACES, TERMS

_MEANINGS = {term: tuple(meaning.split()) for meaning, terms in TERMS.items() for term in terms.split()}
_MEANINGS |= {place: (f"#{place}",) for place in PLACES.split()}
_FURNACE = re.compile(
    r"(?<![a-z])(?:bf|ho|hochofen|(?:blast )?furnace)[ #]*(\d{1,2})(?!\d)|(\d{1,2}) ?[#号]? ?(?:高炉|bf)"
)
_INSTRUMENT = re.compile(r"\b[ptfla]d?(t|i|e|ic|it) ?\d{3,}[a-z]?\b")  # such as PT-1201
_WORD = re.compile(r"(?:co|o|h)2(?!\d)|\d+|(?:(?!(?:co|o|h)2(?!\d))[^\W\d])+|[+*/<>=]")
_MIN_PAPER_CODES = 3  # with fewer in a table, the status paper's codes may mean something else
_QUANTITIES = {"pressure", "temperature"}  # the pressure of oxygen is nothing like its flow


@dataclass(frozen=True)
class HeadingMatch:
    tags: tuple[str, ...]  # the tags that it may mean
    sure: bool  # it is certainly one of them
    unit: str = ""
    place: str = ""  # which uptake, stock rod, cooling zone or taphole
    furnace: int | None = None
    code: str | None = None  # the tag that it means, if it is one of the status paper's codes


def match_headings(headings: Collection[str]) -> dict[str, HeadingMatch]:
    """
    >>> found = match_headings(["BF1_HB_PRESS.PV", "炉顶压力(MPa)"])
    >>> [(match.tags, match.unit) for match in found.values()]
    [(('blast_pressure',), ''), (('top_pressure',), 'MPa')]
    """
    names = {heading: _split_name_and_unit(heading, headings) for heading in headings}
    matches = {heading: _match_name(name, unit) for heading, (name, unit) in names.items()}
    # Alone, P is a pressure unless it stands beside the metal's silicon.
    if any(match.sure and match.tags == ("hot_metal_si",) for match in matches.values()):
        lone = {heading: unit for heading, (name, unit) in names.items() if name.strip(" []()").casefold() == "p"}
        matches |= {heading: HeadingMatch(("hot_metal_p",), True, unit) for heading, unit in lone.items()}
    uses_codes = len({match.code for match in matches.values()} - {None}) >= _MIN_PAPER_CODES
    for heading, match in matches.items():
        if match.code and (uses_codes or not match.sure):
            matches[heading] = replace(match, tags=(match.code,), sure=uses_codes)
    return matches


def _split_name_and_unit(heading: str, others: Collection[str]) -> tuple[str, str]:
    # After uptakes A and B, C is not a unit.
    if re.sub(r"[cC](?=\W*$)", lambda letter: chr(ord(letter[0]) - 1), heading) in set(others) - {heading}:
        return heading, ""
    plain = unicodedata.normalize("NFKC", heading).strip()
    for edge in re.finditer(r"(?<=.)([\s_/,(\[]|(?=[%°]))", plain):
        bracketed = edge[0] in ("(", "[") and plain[-1] in ")]"
        unit = plain[edge.end() : -1 if bracketed else None].strip().replace("_", "/")
        # A short word, such as T or IN, is more likely a part of the name.
        may_be_unit = bracketed or len(unit) > 2 or unit.lower() in ("%", "°c", "°f", "c", "m", "mm")
        if may_be_unit and not unit.startswith(("(", "[")) and is_unit(unit):
            return plain[: edge.start()], unit
    return plain, ""


def _match_name(name: str, unit: str) -> HeadingMatch:
    if (key := spelling_key(name)) in TAGS and known_tag(key):
        return HeadingMatch((key,), True, unit)
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[_.-]", " ", name).casefold()
    plain = "".join(char for char in unicodedata.normalize("NFKD", spaced) if not unicodedata.combining(char))
    named = _FURNACE.search(plain)
    furnace = int(named[1] or named[2]) if named else None
    words = _WORD.findall(_INSTRUMENT.sub(" ", _FURNACE.sub(" ", plain).replace("blast furnace", " ")))
    parts = [part for word in _spell_out(words) for part in _word_meanings(word)]
    place = "".join(part[1:] for part in parts if part[0] == "#")
    meanings = {part for part in parts if part[0] != "#"}
    fits = {tag: _count_left_over(meanings, phrases) for tag, phrases in PHRASES.items()}
    exact = tuple(tag for tag, fit in fits.items() if fit == 0 and (not place or tag in FAMILIES))
    least = min((fit for fit in fits.values() if fit is not None), default=0)
    near = tuple(tag for tag, fit in fits.items() if fit == least)
    code = PAPER_CODES.get(" ".join(word for word in words if _word_meanings(word)))
    return HeadingMatch(exact or near, bool(exact), unit, place, furnace, code)


def _spell_out(words: list[str]) -> list[str]:
    """Replace a letter by the word that it stands for beside the others."""
    meanings = {meaning for word in words for meaning in _word_meanings(word)}
    letters = {letter: word for (letter, beside), word in LETTERS.items() if beside in meanings}
    return [letters.get(word, word) for word in words]


def _word_meanings(word: str) -> tuple[str, ...]:
    """Return a word's meanings. A place starts with `#`, and what is not understood with `?`."""
    if re.fullmatch("[0-9]{1,2}", word):
        return (f"#{int(word)}",)
    if word in _MEANINGS:
        return _MEANINGS[word]
    # Split a compound from its end. `rest` has the meanings from each position on, and the longest term wins.
    rest: dict[int, tuple[str, ...]] = {len(word): ()}
    for start in reversed(range(len(word))):
        for stop in sorted(rest):
            term = word[start:stop]
            if term in _MEANINGS and (len(term) > 1 or not term.isascii()):
                rest[start] = _MEANINGS[term] + rest[stop]
        if start not in rest and start + 1 in rest and not word[start].isascii():
            rest[start] = ("?", *rest[start + 1])  # Chinese has no spaces to end an unknown word
    return rest.get(0, ("?",))


def _count_left_over(meanings: set[str], phrases: list[str]) -> int | None:
    """Count the meanings that the best phrase leaves over. Return None if no phrase fits."""
    left_over = (
        meanings - {word.rstrip("?") for word in words}
        for words in map(str.split, phrases)
        if all(word in meanings or word.endswith("?") for word in words)
    )
    return min((len(left) for left in left_over if not left & _QUANTITIES), default=None)
