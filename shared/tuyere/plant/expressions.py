"""The formulas that a plant writes in `plant.toml`: checking their text, and evaluating them on arrays.

NaN is no value. Every operation gives NaN if an operand is NaN or its result is not finite. Only the branch of a
condition that is not taken may lack a value.
"""

import ast
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache, partial, reduce
from math import inf, nan
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from simpleeval import SimpleEval

from tuyere.durations import DAY, HOUR, read_duration
from tuyere.errors import InputError, suggestion
from tuyere.plant.trailing import Floats, trailing_mean

MAX_LENGTH = 4000
MAX_DEPTH = 100
LONGEST_WINDOW = DAY

_TRAILING_MEAN = "trailing_mean"
_ONLY_ARITHMETIC = "use only tags, numbers, + - * / **, comparisons, and, or, not, `a if b else c` and functions"


class _Function(NamedTuple):
    """A function, and how many arguments it takes. Unless it is `smooth`, a small change can make its result jump."""

    compute: Callable[..., Any]
    fewest: int = 1
    most: float = 1
    smooth: bool = True


def _round(values: ArrayLike, decimals: ArrayLike = 0) -> Any:
    """Round halves away from zero, as a spreadsheet does."""
    scale = np.power(10.0, decimals)
    return np.sign(values) * np.floor(np.abs(values) * scale + 0.5) / scale


FUNCTIONS = {
    "abs": _Function(np.abs),
    "sqrt": _Function(np.sqrt),
    "exp": _Function(np.exp),
    "log": _Function(np.log),
    "log10": _Function(np.log10),
    "sin": _Function(np.sin),
    "cos": _Function(np.cos),
    "tan": _Function(np.tan),
    "round": _Function(_round, most=2, smooth=False),
    "floor": _Function(np.floor, smooth=False),
    "ceil": _Function(np.ceil, smooth=False),
    "clip": _Function(np.clip, 3, 3, smooth=False),
    "min": _Function(lambda *values: reduce(np.minimum, values), 2, inf),
    "max": _Function(lambda *values: reduce(np.maximum, values), 2, inf),
    "sum": _Function(lambda *values: sum(values), 2, inf),
    "mean": _Function(lambda *values: sum(values) / len(values), 2, inf),
}

_OPERATORS: dict[type[ast.AST], _Function] = {
    ast.Add: _Function(np.add),
    ast.Sub: _Function(np.subtract),
    ast.Mult: _Function(np.multiply),
    ast.Div: _Function(np.divide),
    ast.Pow: _Function(np.power),
    ast.USub: _Function(np.negative),
    ast.UAdd: _Function(np.positive),
    ast.Mod: _Function(np.mod, smooth=False),
    ast.Lt: _Function(np.less, smooth=False),
    ast.LtE: _Function(np.less_equal, smooth=False),
    ast.Gt: _Function(np.greater, smooth=False),
    ast.GtE: _Function(np.greater_equal, smooth=False),
    ast.Eq: _Function(np.equal, smooth=False),
    ast.NotEq: _Function(np.not_equal, smooth=False),
    ast.Not: _Function(np.logical_not, smooth=False),
    ast.And: _Function(lambda *values: reduce(np.logical_and, values), smooth=False),
    ast.Or: _Function(lambda *values: reduce(np.logical_or, values), smooth=False),
}


def _apply(function: _Function, *operands: Floats | float) -> Floats:
    result = np.asarray(function.compute(*operands), float)
    is_known = reduce(np.logical_and, map(np.isfinite, (result, *operands)))
    return np.where(is_known, result, nan)


def _choose(condition: Floats, if_true: Floats, if_false: Floats) -> Floats:
    return np.where(np.isnan(condition), nan, np.where(condition, if_true, if_false))


_CALLS: dict[str, Callable[..., Floats]] = {
    **{name: partial(_apply, function) for name, function in FUNCTIONS.items()},
    **{operator.__name__: partial(_apply, function) for operator, function in _OPERATORS.items()},
    ast.IfExp.__name__: _choose,
}


@dataclass(frozen=True)
class Expression:
    """A checked formula. `names` are the tags and constants in it, and `look_back` is how far its means reach."""

    tree: ast.expr
    names: tuple[str, ...]
    look_back: timedelta
    is_smooth: bool

    def evaluate(self, values: Mapping[str, Floats | float], times: NDArray[np.int64], seconds: ArrayLike) -> Floats:
        """Return a value for each row. See `trailing_mean` for the `times` and `seconds` of the rows."""
        functions = _CALLS | {_TRAILING_MEAN: partial(trailing_mean, times, seconds)}
        with np.errstate(all="ignore"):
            result = SimpleEval(functions=functions, names=values).eval("", self.tree)
        return np.broadcast_to(result, times.shape)


@lru_cache(4096)
def parse(text: str) -> Expression:
    """Check a formula. Raises InputError if it is too large, or is anything but arithmetic.

    >>> parse("trailing_mean(q1 + 'Zone 2', '30min') / volume_m3").names
    ('q1', 'Zone 2', 'volume_m3')
    """
    if len(text) > MAX_LENGTH:
        raise InputError(f"it is over {MAX_LENGTH:,} characters; split it into several tags")
    text = " ".join(map(str.strip, text.strip().splitlines()))
    try:
        tree = ast.parse(text, mode="eval").body
    except (SyntaxError, ValueError) as error:
        place = max(0, (getattr(error, "offset", None) or len(text)) - 1)
        raise InputError(f"it cannot be read at {text[place:][:20]!r}; {_ONLY_ARITHMETIC}") from None
    except (RecursionError, MemoryError):
        raise _too_deep() from None
    translator = _Translator(text)
    tree = translator.translate(tree, 1)
    return Expression(tree, tuple(translator.names), translator.look_back, translator.is_smooth)


def require_window(look_back: timedelta) -> None:
    if look_back > LONGEST_WINDOW:
        raise InputError(f"its trailing means reach back over {LONGEST_WINDOW // HOUR} h in all; shorten one")


def _too_deep() -> InputError:
    return InputError(f"it is over {MAX_DEPTH} operations deep; use sum(a, b, ...), or split it into several tags")


class _Translator:
    """Rewrites each operation as a call, because Python's own `if`, `and` and `<` do not go row by row.

    Whatever it does not know is refused, so the evaluator sees only names, floats and calls.
    """

    def __init__(self, text: str) -> None:
        self._text = text
        self._windows = timedelta(0)  # of the trailing means around the present node
        self.names: dict[str, None] = {}
        self.look_back = timedelta(0)
        self.is_smooth = True

    def translate(self, node: ast.expr, depth: int) -> ast.expr:
        if depth > MAX_DEPTH:
            raise _too_deep()
        inner = partial(self.translate, depth=depth + 1)
        match node:
            case ast.Name():
                return self._name(self._quote(node))  # the parser's own spelling would turn m³ into m3
            case ast.Constant(str(name)):
                return self._name(name)
            case ast.Constant(None):
                return ast.Constant(nan)
            case ast.Constant(int(number) | float(number)) if abs(number) <= float(np.finfo(float).max):
                return ast.Constant(float(number))
            case ast.BinOp(op=ast.BitXor()):
                raise InputError("^ is not a power here; write ** instead")
            case ast.BinOp(left, operator, right):
                return self._operation(node, operator, inner(left), inner(right))
            case ast.UnaryOp(operator, operand):
                return self._operation(node, operator, inner(operand))
            case ast.BoolOp(operator, operands):
                return self._operation(node, operator, *map(inner, operands))
            case ast.Compare(left, [operator], [right]):
                return self._operation(node, operator, inner(left), inner(right))
            case ast.Compare(left, [first, second], [middle, right]) if not _has_comparison(middle):
                under = self._operation(node, first, inner(left), inner(middle))
                over = self._operation(node, second, inner(middle), inner(right))
                return self._operation(node, ast.And(), under, over)
            case ast.IfExp(condition, if_true, if_false):
                self.is_smooth = False
                return _call(ast.IfExp.__name__, *map(inner, (condition, if_true, if_false)))
            case ast.Call(ast.Name(name), arguments, []) if name == _TRAILING_MEAN:
                return self._trailing_mean(arguments, inner)
            case ast.Call(ast.Name(name), arguments, []):
                self._check_call(name, len(arguments))
                return _call(name, *map(inner, arguments))
            case ast.Attribute():
                raise InputError(f"{self._quote(node)[:40]!r} is not arithmetic; if it is a tag, put it in quotes")
        raise self._not_arithmetic(node)

    def _name(self, name: str) -> ast.expr:
        self.names[name] = None
        return ast.Name(name)

    def _operation(self, node: ast.expr, operator: ast.AST, *operands: ast.expr) -> ast.expr:
        if type(operator) not in _OPERATORS:
            raise self._not_arithmetic(node)
        self.is_smooth &= _OPERATORS[type(operator)].smooth
        return _call(type(operator).__name__, *operands)

    def _check_call(self, name: str, count: int) -> None:
        if name not in FUNCTIONS:
            raise InputError(f"{name[:40]!r} is not a function; {suggestion(name, [_TRAILING_MEAN, *FUNCTIONS])}")
        _, fewest, most, smooth = FUNCTIONS[name]
        if not fewest <= count <= most:
            wanted = fewest if most == fewest else f"{fewest} or {'more' if most == inf else most}"
            raise InputError(f"{name}() has the wrong number of values; give it {wanted}")
        self.is_smooth &= smooth

    def _trailing_mean(self, arguments: list[ast.expr], inner: Callable[[ast.expr], ast.expr]) -> ast.expr:
        match arguments:
            case [values, ast.Constant(str(length))] if window := read_duration(length):
                self._windows += window
                require_window(self._windows)
                self.look_back = max(self.look_back, self._windows)
                call = _call(_TRAILING_MEAN, inner(values), ast.Constant(window // timedelta.resolution))
                self._windows -= window
                return call
        raise InputError(f"{_TRAILING_MEAN}() needs a value and a time; write it as {_TRAILING_MEAN}(q1, '30min')")

    def _not_arithmetic(self, node: ast.expr) -> InputError:
        return InputError(f"{self._quote(node)[:40]!r} is not arithmetic; {_ONLY_ARITHMETIC}")

    def _quote(self, node: ast.expr) -> str:
        return self._text.encode()[node.col_offset : node.end_col_offset].decode()


def _has_comparison(node: ast.expr) -> bool:
    """The middle of `a < b < c` is evaluated twice, so nesting them there would double the work each time."""
    return any(isinstance(each, ast.Compare) for each in ast.walk(node))


def _call(name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(name), list(arguments), [])
