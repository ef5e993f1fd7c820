"""What the words and codes in a quality column mean."""

import re
import unicodedata
from collections.abc import Sequence
from fnmatch import fnmatchcase

from tuyere.tables.cells.headings import letters
from tuyere.tables.cells.values import parse_number

ANY = "*"
MAX_CODES = 16  # a column with more distinct cells than this does not hold codes
TRUE_CODES = {"1", "-1", "true", "yes", "y", "t", "wahr"}
FALSE_CODES = {"0", "false", "no", "n", "f", "falsch"}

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


def normalize_code(cell: str) -> str:
    """
    >>> normalize_code("192.0"), normalize_code("0xC0"), normalize_code("GOOD")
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
    """Whether a cell marks a good value, once its column is known to be about quality."""
    return (says_good(cell) or bool(_ACCEPTED.fullmatch(cell.casefold()))) and not says_bad(cell)


def is_code(cell: str) -> bool:
    """Whether a cell is a number, a letter or a truth value, and not a word."""
    code = normalize_code(cell)
    return code in TRUE_CODES | FALSE_CODES or bool(re.fullmatch(r"-?\d+|[a-z]", code))


def given_codes(good_quality: Sequence[str], heading: str, *, unnamed: bool) -> set[str]:
    """Return the user's good codes for a column. With `unnamed`, include those that were given with no heading."""
    parts = (entry.rpartition("=") for entry in good_quality)
    return {
        normalize_code(code)
        for name, _, code in parts
        if (fnmatchcase(letters(heading), ANY.join(map(letters, name.split(ANY)))) if name else unnamed)
    }
