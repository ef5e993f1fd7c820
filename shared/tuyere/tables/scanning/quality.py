"""Columns that say whether the values beside them are good. A code that is not known to be good never is."""

import re
import unicodedata
from collections.abc import Collection, Sequence
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from tuyere.errors import InputError, listing, option
from tuyere.plant.quality_codes import HISTORIAN_GOOD, HISTORIAN_OTHER, OPC_GOOD, PERCENT_GOOD, WINCC_GOOD
from tuyere.tables import roles
from tuyere.tables.grid import Block, Ints, Mask, distinct
from tuyere.tables.layout import is_value
from tuyere.tables.roles import Marks
from tuyere.tables.values import parse_number

ANY = "*"
MOST_CODES = 16  # a column with more different cells than this does not hold codes
_MOST_SEEN = 10_000

_BAD = re.compile(
    r"(?<![a-z])(ihopc)?(bad|uncertain|questionable|doubtful|invalid|suspect|stale|schlecht"
    r"|no[nt]?[ _-]?(good|ok|valid|connected)|disconnected|timed?[ _-]?out|off[ _-]?scan"
    r"|(comm[a-z]*|sensor|device|i/?o|calc|validation)[ ._-]*(fail|err|fault|los[st]))"
    r"|坏|无效|不好|不正常|不良|通[讯信](故障|中断|异常)|断线|超时"
)
_GOOD = re.compile(r"(?<![a-z])(ihopc)?good|^(gut|好|良好)$")
_ACCEPTED = re.compile(
    r"ok(ay)?\b.*|valid.*|true|g|normal|success(ful)?|no[ _-]?error|gültig|bon|buen[oa]|正常|有效|良|норма|хорошее"
    r"|final|approved|released|accepted|verified|completed?"  # as a laboratory marks a result
)
_BEYOND_LIMIT = re.compile(r"((hi|lo|high|low|alarm|warning)[ _-]?)+|[高低]*报警")
_NORMAL = {"normal", "正常"}
_NULLS = {"null", "\\n", "-"}
_TRUE = ("1", "-1", "true", "yes", "y", "t", "wahr")
_FALSE = ("0", "false", "no", "n", "f", "falsch")
_UA_UNCERTAIN = 0x4000_0000  # OPC UA's codes from here on are not good
_HDA_FLAGS = range(0, 0x100_0000, 0x1_0000)  # OPC HDA adds how a value was retrieved, above its quality


def plain_code(cell: str) -> str:
    """
    >>> plain_code("192.0"), plain_code("0xC0"), plain_code("GOOD")
    ('192', '192', 'good')
    """
    code = unicodedata.normalize("NFKC", cell[:100]).strip("{} ").casefold()
    if re.fullmatch("0x[0-9a-f]+", code):
        return str(int(code, 16))
    number = parse_number(code)
    return code if number is None else f"{number:.15g}"


def says_good(cell: str) -> bool:
    return bool(_GOOD.search(cell.casefold())) and not says_bad(cell)


def says_bad(cell: str) -> bool:
    return bool(_BAD.search(cell.casefold()))


def is_accepted(cell: str) -> bool:
    """Whether it is a word that marks a good value in a column of quality."""
    return (says_good(cell) or bool(_ACCEPTED.fullmatch(cell.casefold()))) and not says_bad(cell)


def is_code(cell: str) -> bool:
    """Whether it is a number, a letter or a truth value, as opposed to a word that a person would understand."""
    code = plain_code(cell)
    return code in _TRUE + _FALSE or bool(re.fullmatch(r"-?\d+|[a-z]", code))


def given_codes(good_quality: Sequence[str], heading: str, *, unnamed: bool) -> set[str]:
    """The codes that the user gives for a column. `unnamed` says whether those given with no heading apply to it."""
    parts = (each.rpartition("=") for each in good_quality)
    return {
        plain_code(code)
        for name, _, code in parts
        if (fnmatchcase(roles.letters(heading), ANY.join(map(roles.letters, name.split(ANY)))) if name else unnamed)
    }


class Quality:
    """Judges rows by the quality `columns`, and watches the `suspects` in case they are such columns too.

    What a code means can depend on the others in its column. If a later one changes the meaning of an earlier one,
    `is_outdated` is set, and the table must be read again with the same `seen`.
    """

    def __init__(
        self,
        headings: Sequence[str],
        columns: Collection[int],
        suspects: Collection[int],
        good_quality: Sequence[str],
        seen: dict[int, set[str]],
        *,
        is_long: bool,
    ) -> None:
        self._headings = headings
        self._given = {at: given_codes(good_quality, headings[at], unnamed=True) for at in columns}
        self._seen = seen
        self._good = {at: set[str]() for at in columns}
        self._judged = {at: set[str]() for at in columns}
        self._suspects = {at: set[tuple[int, str]]() for at in suspects}  # each tag with each of its codes
        self._rows = 0
        self._is_long = is_long
        self.is_outdated = False

    def good(self, block: Block, timed: Mask) -> dict[int, Mask]:
        """For each quality column, the rows that it calls good."""
        found = {}
        for at in self._given:
            cells, which = distinct(block.text(at))
            codes = [plain_code(cell) for cell in cells]
            seen = self._seen.setdefault(at, set())
            seen.update(codes[each] for each in pd.unique(which[timed]))
            if len(seen) > _MOST_SEEN:
                raise self._unknown(at, seen)
            good = self._good_codes(at, seen)
            self.is_outdated |= good & self._judged[at] != self._good[at]
            self._good[at] = good
            self._judged[at] = set(seen)
            found[at] = np.array([code in good for code in codes])[which]
        return found

    def watch(self, block: Block, timed: Mask, tags: Ints) -> None:
        self._rows += int(timed.sum())
        for at, pairs in list(self._suspects.items()):
            encoded = block.text(at).filter(timed).dictionary_encode()
            if len(encoded.dictionary) <= MOST_CODES:
                cells = encoded.dictionary.to_pylist()
                both = pd.unique(tags[timed].astype(np.int64) * MOST_CODES + encoded.indices.to_numpy())
                pairs.update((pair // MOST_CODES, cells[pair % MOST_CODES]) for pair in both.tolist())
            if len(encoded.dictionary) > MOST_CODES or len({cell for _, cell in pairs}) > MOST_CODES:
                del self._suspects[at]

    def settle(self, notes: list[str]) -> None:
        """Raises InputError where only the user can say which codes are good."""
        for at, good in self._good.items():
            unknown = {code for code in self._seen.get(at, set()) - good if not says_bad(code)}
            if self._given[at] or not unknown:
                continue
            # Beside letters, an empty cell is the mark of a good value. Beside numbers it says nothing.
            if not good - {""} and (not good or any(parse_number(code) is not None for code in unknown)):
                raise self._unknown(at, unknown)
            if words := sorted(code for code in unknown if not is_code(code)):
                if self._may_be_of_plant(at, self._seen[at]):
                    raise self._unknown(at, unknown)
                heading = self._headings[at]
                notes.append(
                    f"took {listing(words)} under {heading!r} as not good; "
                    f"if one is, give {option('good_quality', f'{heading}=CODE')}"
                )
        for at, pairs in self._suspects.items():
            cells = {cell for _, cell in pairs}
            varies = len(pairs) > len({tag for tag, _ in pairs})
            are_codes = all(is_code(cell) or not is_value(cell) for cell in cells)
            if varies and are_codes and (len(cells) < self._rows or len(cells) == 2):
                raise self._unknown(at, cells)

    def _unknown(self, at: int, codes: set[str]) -> InputError:
        heading = self._headings[at]
        return InputError(
            f"column {heading!r} may say which values are good, in codes that are not known "
            f"({listing(sorted(code[:20] for code in codes if code))}); "
            f"give {option('good_quality', f'{heading}=CODE')} "
            f"for each good one, {option('good_quality', f'{heading}={ANY}')} if it says nothing of quality, "
            f"or {option('tag_column')} for each column that names series"
        )

    def _good_codes(self, at: int, codes: set[str]) -> set[str]:
        kind, series = roles.marks(self._headings[at]) or (Marks.QUALITY, "")
        blank = codes & {""}
        if all(map(says_bad, codes - blank - _NULLS)):
            blank |= codes & _NULLS
        if given := self._given[at]:
            return codes & given | blank | set(filter(says_good, codes))
        if kind is Marks.TRUE_IF_BAD:
            return codes & set(_FALSE) | blank
        words = set(filter(is_accepted, codes))
        if kind is Marks.TRUE_IF_GOOD:
            return codes & {*_TRUE, str(PERCENT_GOOD)} | words | blank
        if kind is not Marks.QUALITY and words & _NORMAL:
            # A value beyond an alarm limit is a true one, and the one that matters most.
            words |= set(filter(_BEYOND_LIMIT.fullmatch, codes))
        is_of_one_series = bool(series) or any(map(roles.is_value_heading, self._headings))
        is_of_plant = self._may_be_of_plant(at, codes) and not is_of_one_series
        if is_of_plant and not any(map(is_code, codes)) and set(filter(is_accepted, codes)) <= _NORMAL:
            return {code for code in codes if not says_bad(code)}
        numbers = {int(code) for code in codes if re.fullmatch(r"-?\d+", code)}
        return set(map(str, self._good_numbers(at, kind, numbers))) | words | blank

    def _may_be_of_plant(self, at: int, codes: set[str]) -> bool:
        """Whether a wide table's column may give the state of the plant, such as "on blast", and not of its values."""
        kind, _ = roles.marks(self._headings[at]) or (Marks.QUALITY, "")
        return kind in (Marks.STATUS, Marks.FLAG) and not self._is_long and not any(map(says_good, codes))

    def _good_numbers(self, at: int, kind: Marks, numbers: set[int]) -> set[int]:
        """Vendors disagree, above all on 0, so the numbers that occur together must show whose they are."""
        heading = self._headings[at].casefold()
        keys = set(map(roles.letters, self._headings))
        opc = {number for number in numbers if number & 0xFFFF in OPC_GOOD and number & ~0xFFFF in _HDA_FLAGS}
        if "opc" in heading and "ua" not in heading:
            return opc
        if heading == "quality" and "opcquality" in keys:
            return opc | numbers & set(HISTORIAN_GOOD)
        if good := opc | numbers & {WINCC_GOOD} or numbers & {PERCENT_GOOD}:
            return good
        if heading == "quality" and numbers <= {*HISTORIAN_GOOD, *HISTORIAN_OTHER}:
            # Elsewhere, a column of 0 and 1 may well mean false and true.
            is_historian = {"datetime", "tagname"} <= keys or "qualitydetail" in keys or not numbers <= {0, 1}
            if is_historian or numbers == {0}:
                return numbers & set(HISTORIAN_GOOD)
        # For OPC UA and PI, 0 is good and every other code is very large or negative.
        others = numbers - {0}
        if all(number >= _UA_UNCERTAIN or number < -1 for number in others) and (others or kind is Marks.STATUS):
            return numbers & {0}
        return set()
