"""Whether a table is wide or long, and what each of its columns is for."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from tuyere.errors import option
from tuyere.plant.quality_codes import OPC_GOOD
from tuyere.plant.read_options import NO_TAG_COLUMN, ReadOptions
from tuyere.tables import quality, roles
from tuyere.tables.cell_units import is_any_unit
from tuyere.tables.keys import KeyFinder, is_known_tag
from tuyere.tables.layout import split_unit
from tuyere.tables.roles import Marks
from tuyere.tables.sample import LARGEST_CODE, Sample, SampledColumn

_OPC_NOT_GOOD = 100  # its bad and uncertain codes are below this


@dataclass(frozen=True)
class Structure:
    """Columns by their positions. A table with no `keys` is wide."""

    keys: list[int]
    # Each is the columns that hold one value. There are several where each data type has its own.
    values: list[list[int]]
    judges: dict[int, list[int]]  # for each quality column, the columns of values that it speaks for
    suspects: list[int]  # columns that may turn out to be of quality
    unit: int | None = None
    keys_name_series: bool = True  # otherwise the heading of the values is a part of each name
    keys_fill_down: bool = False  # a key is written only on the first of its rows
    refusal: str = field(default="", compare=False)  # why the table cannot be read without an option


def find_structure(
    headings: Sequence[str], columns: list[int], unnamed: set[int], sample: Sample, options: ReadOptions, *, timed: bool
) -> Structure:
    """Judge a table by its `columns` other than the times. The last heading is that of its blocks' titles.

    The header gives no name to the `unnamed` columns, so numbers in them are not values.
    """
    title = len(headings) - 1
    if not len(sample):
        return Structure([], [[at] for at in columns], {}, [])
    given_keys = _named(headings, columns, options.tag_column)
    given_values = _named(headings, columns, options.value_column)
    free = [at for at in columns if at not in given_keys + given_values]
    waived = [
        at for at in free if quality.ANY in quality.given_codes(options.good_quality, headings[at], unnamed=False)
    ]
    marked = _marked(headings, [at for at in free if at not in waived], sample, options)
    if not timed:
        return _wide(headings, columns, marked, waived, sample, options, timed=False)

    headed_values = sorted(
        (at for at in free if roles.is_value_heading(headings[at])),
        key=lambda at: roles.letters(headings[at]) != "value",
    )
    values = given_values or headed_values
    has_tags = bool(values) or any(roles.tag_rank(headings[at]) is not None for at in columns)
    units = (at for at in free if roles.is_unit_heading(headings[at]) and _holds_units(sample[at], is_long=has_tags))
    unit = next(units, None)
    others = [
        at
        for at in free
        if at not in (*marked, *values, unit)
        and not (at in waived and sample[at].is_text and roles.marks(headings[at]))
    ]
    others = [at for at in others if at not in unnamed or sample[at].is_text]
    finder = KeyFinder(headings, sample, [*others, title], values)
    is_told_wide = NO_TAG_COLUMN in map(str.casefold, options.tag_column) and not given_keys
    keys = [] if is_told_wide else given_keys or finder.find()
    if not keys and not is_told_wide and _blocks_have_own_headings(headings, title, sample, finder):
        keys = [title]
    refusal = ""
    if not (is_told_wide or given_keys) and finder.mixes_series(keys):
        keep = option("tag_column", headings[keys[0]] if keys else NO_TAG_COLUMN)
        refusal = (
            "the times repeat as if for several series, but nothing names them; "
            f"give {option('tag_column')} with a column that does, or {keep} if these are samples of the same series"
        )
    measures = finder.measures(keys) if keys else []
    if not measures:
        wide = _wide(headings, columns, marked, waived, sample, options, timed=True, unit=unit)
        doubtful = [] if is_told_wide else [at for at in finder.doubtful() if at not in (*waived, title)]
        return replace(wide, suspects=sorted({*wide.suspects, *doubtful}), refusal=refusal)

    if not values:
        measures = _without_codes(headings, measures, waived, sample)
    spare = [at for at in others if at not in keys + measures + waived]
    marked += [at for at in spare if _holds_opc_codes(sample[at]) and not roles.is_detail(headings[at]) and not marked]
    marked += [at for at in spare if at not in marked and _says_only_quality(headings[at], sample[at])]
    suspects = [] if marked else [at for at in spare if _is_unexplained(headings[at])]
    if quality.given_codes(options.good_quality, "", unnamed=True):
        marked += [at for at in suspects if _holds_codes(sample[at]) and sample[at].count > 1]
        suspects = [at for at in suspects if at not in marked]
    is_one_value = len(measures) == 1 or measures == headed_values
    return Structure(
        keys=keys,
        values=[measures] if is_one_value else [[at] for at in measures],
        judges=_judges(headings, _unwaived(headings, marked, options), measures, is_long=True),
        suspects=suspects,
        unit=unit,
        keys_name_series=is_one_value and (bool(values) or _name_series(headings, keys, measures[0], sample)),
        keys_fill_down=len(keys) == 1 and sample[keys[0]].filled_share <= 0.5,
        refusal=refusal,
    )


def _wide(
    headings: Sequence[str],
    columns: list[int],
    marked: list[int],
    waived: list[int],
    sample: Sample,
    options: ReadOptions,
    *,
    timed: bool,
    unit: int | None = None,
) -> Structure:
    """Here a column headed as a status may be a variable like any other, such as whether a pump runs."""
    series = {_series_of(headings[at]) for at in columns if at not in marked}
    judging = []
    suspects: list[int] = []
    for at in marked:
        column = sample[at]
        kind, of = roles.marks(headings[at]) or (Marks.QUALITY, "")
        if quality.given_codes(options.good_quality, headings[at], unnamed=not of or of in series) or _holds_words(
            column
        ):
            judging.append(at)
        elif of not in {"", *series}:
            continue
        elif not column.is_numeric:
            judging.append(at)
        elif timed and column.is_whole and column.count <= quality.MOST_CODES:
            is_sure = kind is Marks.QUALITY or roles.letters(headings[at]) == "validity" or _holds_opc_codes(column)
            (judging if is_sure else suspects).append(at)
    values = [at for at in columns if at not in judging]
    if timed and not judging:
        suspects += [at for at in _possible_codes(headings, values, sample) if at not in (*waived, *suspects, unit)]
    judges = _judges(headings, _unwaived(headings, judging, options), values, is_long=False)
    return Structure([], [[at] for at in values], judges, suspects, unit)


def _possible_codes(headings: Sequence[str], columns: list[int], sample: Sample) -> list[int]:
    """The columns of a wide table that may be of quality, although no heading says so."""
    unexplained = [at for at in columns if at not in sample.fractions and _is_unexplained(headings[at])]
    coded = [at for at in unexplained if at not in sample.large_numbers and _holds_opc_codes(sample[at])]
    found = [at for at in coded if np.nanmin(sample[at].values) < _OPC_NOT_GOOD]
    others = [at for at in columns if not roles.is_value_heading(headings[at])]
    if len(others) == 1 < len(columns):  # one series under the heading Value, with one more column
        return [at for at in unexplained if at in others and (_holds_codes(sample[at]) or not sample[at].is_numeric)]
    if len(columns) == 2:
        for at in unexplained:
            is_flag = roles.marks(headings[at]) == (Marks.FLAG, "") and _holds_codes(sample[at])
            if at not in found and (is_flag or _marks_some_bad(sample[at])):
                found.append(at)
    return found


def _marks_some_bad(column: SampledColumn) -> bool:
    """A dead instrument leaves words such as Bad in every row."""
    if column.count > quality.MOST_CODES or not np.isnan(column.values).all():
        return False
    return 0 < sum(map(quality.says_bad, column.labels)) < column.count


def _says_only_quality(heading: str, column: SampledColumn) -> bool:
    """In a long table, such a column cannot be a variable of its own or a person's remarks."""
    if roles.marks(heading) == (Marks.QUALITY, ""):
        return True
    return _marks_some_bad(column) and all(
        quality.says_bad(each) or quality.is_accepted(each) for each in column.labels
    )


def _is_unexplained(heading: str) -> bool:
    is_name = roles.is_id(heading) or roles.is_place(heading) or roles.tag_rank(heading) is not None
    return not (is_name or roles.is_detail(heading) or is_known_tag(heading))


def _named(headings: Sequence[str], columns: list[int], names: Sequence[str]) -> list[int]:
    """A name that the table lacks is passed over, since one option serves files of several layouts."""
    wanted = set(map(roles.letters, names))
    return [at for at in columns if roles.letters(headings[at]) in wanted]


def _marked(headings: Sequence[str], columns: list[int], sample: Sample, options: ReadOptions) -> list[int]:
    """The columns whose heading, cells or option suggests that they are of quality."""
    numbers = sample.plain_numbers
    series = {_series_of(headings[at]) for at in columns}
    return [
        at
        for at in columns
        if quality.given_codes(options.good_quality, headings[at], unnamed=False)
        or (roles.marks(headings[at]) and _may_be_quality(headings[at], sample[at], series))
        or (at not in numbers and not roles.is_remark(headings[at]) and _holds_words(sample[at]))
    ]


def _may_be_quality(heading: str, column: SampledColumn, series: set[str]) -> bool:
    """Fractions are a measurement, such as the quality of coke, unless they are the share of time that was good."""
    kind, of = roles.marks(heading) or (None, "")
    if kind is Marks.FLAG and not (of and of in series):
        has_words = any(
            quality.is_accepted(label) or quality.says_bad(label) for label in column.labels[: quality.MOST_CODES]
        )
        return _holds_opc_codes(column) if column.is_numeric else has_words or _holds_codes(column)
    is_percentage = column.is_numeric and np.nanmax(column.values) == 100 and "质量" not in heading
    return not column.is_numeric or is_percentage or (column.is_whole and column.count <= 4 * quality.MOST_CODES)


def _unwaived(headings: Sequence[str], columns: list[int], options: ReadOptions) -> list[int]:
    return [
        at for at in columns if quality.ANY not in quality.given_codes(options.good_quality, headings[at], unnamed=True)
    ]


def _holds_words(column: SampledColumn) -> bool:
    """A dead instrument leaves only words such as Bad, so there must be a good one too."""
    if not column.is_text or column.count > quality.MOST_CODES or not np.isnan(column.values).all():
        return False
    labels = column.labels
    is_mixed = any(map(quality.is_accepted, labels)) and any(map(quality.says_bad, labels))
    known = [label for label in labels if quality.is_accepted(label) or quality.says_bad(label)]
    return (is_mixed or any(map(quality.says_good, labels))) and 2 * len(known) >= len(labels)


def _holds_opc_codes(column: SampledColumn) -> bool:
    if not _holds_codes(column) or not column.is_whole:
        return False
    codes = set(column.values[~np.isnan(column.values)].tolist())
    return OPC_GOOD.start in codes and all(
        code % 4 == 0 and not _OPC_NOT_GOOD < code < OPC_GOOD.start for code in codes
    )


def _holds_codes(column: SampledColumn) -> bool:
    if column.count > quality.MOST_CODES or (column.is_numeric and np.nanmax(np.abs(column.values)) > LARGEST_CODE):
        return False
    return all(map(quality.is_code, column.labels))


def _holds_units(column: SampledColumn, *, is_long: bool) -> bool:
    """A plant also calls a furnace or a machine a unit."""
    labels = column.labels
    are_names = bool(labels) and all(re.fullmatch(r"[A-Za-z]{2,}[ _#-]?\d+", label) for label in labels)
    is_doubtful = are_names or (len(labels) > 1 and not is_long)
    return not column.is_numeric and (not is_doubtful or any(map(is_any_unit, labels)))


def _without_codes(headings: Sequence[str], measures: list[int], waived: list[int], sample: Sample) -> list[int]:
    """A long table's measurements, without OPC codes. Beside only one, columns of a few small numbers go too."""
    measures = [
        at for at in measures if at in waived or is_known_tag(headings[at]) or not _holds_opc_codes(sample[at])
    ] or measures
    measured = [
        at
        for at in measures
        if at in waived
        or is_known_tag(headings[at])
        or not (_holds_codes(sample[at]) and sample[at].count < len(sample))
    ]
    return measured if len(measured) == 1 else measures


def _blocks_have_own_headings(headings: Sequence[str], title: int, sample: Sample, finder: KeyFinder) -> bool:
    return (
        roles.tag_rank(headings[title]) is not None and len(sample[title].labels) > 1 and len(finder.measures([])) == 1
    )


def _name_series(headings: Sequence[str], keys: list[int], measure: int, sample: Sample) -> bool:
    """Whether the keys say what is measured, as tags do, and not only where, as the names of furnaces do."""
    if any(roles.tag_rank(headings[at]) == 0 or any(map(is_known_tag, sample[at].labels)) for at in keys):
        return True
    return not is_known_tag(headings[measure]) and not all(roles.is_place(headings[at]) for at in keys)


def _series_of(heading: str) -> str:
    return roles.letters(roles.without_value_word(split_unit(heading)[0]))


def _judges(headings: Sequence[str], marked: list[int], values: list[int], *, is_long: bool) -> dict[int, list[int]]:
    """A quality column speaks for the series in its heading. Otherwise it speaks for the row, unless such columns
    alternate with the values.
    """
    series: dict[str, list[int]] = {}
    for at in values:
        series.setdefault(_series_of(headings[at]), []).append(at)
    judges = {at: series[found[1]] for at in marked if (found := roles.marks(headings[at])) and found[1] in series}
    bare = [at for at in marked if at not in judges]
    alternate = not (is_long and len(values) == 1) and any(bare[0] < at < bare[-1] for at in values if bare)
    for at in bare:
        judges[at] = [each for each in values if each < at][-1:] if alternate else values
    return judges
