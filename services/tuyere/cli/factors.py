"""`tuyere factors`: factor analysis of any table."""

import json
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tuyere.cli import options
from tuyere.cli.command import Command
from tuyere.cli.reader import FileReader, reads_files
from tuyere.errors import listing
from tuyere.runtime.console import print_note
from tuyere.scoring.choices import Extraction, Rotation

if TYPE_CHECKING:
    import pandas as pd

    from tuyere.scoring.factors import FactorAnalysis


class FactorsCommand(Command):
    """Allows `--screen` with no value, because typer has no option whose value may be left out."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        completed = [
            "--screen=0.5" if word == "--screen" and not _is_number(following) else word
            for word, following in pairwise([*args, ""])
        ]
        return super().parse_args(ctx, completed)


def _is_number(word: str) -> bool:
    return word.lstrip("-").replace(".", "", 1).isdecimal()


@reads_files(without=["config", "furnace", "time_zone"])
def factors(
    reader: FileReader,
    file: options.File,
    rotation: Annotated[Rotation, typer.Option(case_sensitive=False)] = Rotation.QUARTIMAX,
    extraction: Annotated[Extraction, typer.Option(case_sensitive=False)] = Extraction.PRINCIPAL,
    count: Annotated[
        int | None, typer.Option("--factors", min=1, metavar="N", help="How many; else one per eigenvalue over 1.")
    ] = None,
    min_communality: Annotated[
        float | None,
        typer.Option(
            "--screen", min=0, max=1, metavar="[LEAST]", help="Drop columns with a communality under this, or 0.5."
        ),
    ] = None,
    clean: Annotated[bool, typer.Option("--clean", help="Apply the rules for repeats, gaps and outliers.")] = False,
    compare: Annotated[bool, typer.Option("--compare", help="Add the communalities of every extraction.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Find the common factors of a table's numeric columns."""
    from tuyere.scoring.extraction import MAX_COMMUNALITY, SINGULAR_EIGENVALUE
    from tuyere.scoring.factors import analyse_factors, communalities_by_extraction, screen_columns
    from tuyere.tables import read_numbers

    read = read_numbers(file, reader.options)
    table = _clean_and_report(read.values) if clean else read.values
    if min_communality is None:
        analysis = analyse_factors(table, rotation, extraction=extraction, factors=count)
        dropped: dict[str, float] = {}
    else:
        analysis, dropped = screen_columns(table, rotation, min_communality, extraction=extraction, factors=count)
    compared = communalities_by_extraction(table, factors=count) if compare else None

    print_note(*read.notes, *(f"left out {name}: its communality is {share:.3f}" for name, share in dropped.items()))
    if incomplete := table.drop(columns=list(dropped)).isna().any(axis=1).sum():
        print_note(f"left out {incomplete:,} rows that lack a value")
    if analysis.eigenvalues[-1] < SINGULAR_EIGENVALUE:
        print_note("some columns follow from others, so KMO and Bartlett's test say little")
    if analysis.heywood:
        print_note(
            f"Heywood case: communality held at {MAX_COMMUNALITY} for {listing(analysis.heywood)}; "
            "there may be too many factors, or columns that nearly follow from others"
        )
    if as_json:
        asked = {"extraction": extraction, "rotation": rotation, "screened_out": dropped}
        print(json.dumps(asked | _as_json(analysis, compared), indent=1))
    else:
        _print_text(analysis, compared, f"{extraction}, {rotation}")


def _clean_and_report(table: "pd.DataFrame") -> "pd.DataFrame":
    from tuyere.scoring.cleaning import clean_table

    cleaned = clean_table(table)
    for name, (repeats, filled, outliers) in cleaned.removed[cleaned.removed.any(axis=1)].iterrows():
        print_note(f"{name}: blanked {repeats:,} repeats and {outliers:,} outliers, and filled {filled:,} values")
    print_note(*cleaned.notes())
    return cleaned.table


def _as_json(analysis: "FactorAnalysis", compared: "pd.DataFrame | None") -> dict[str, object]:
    width = len(analysis.eigenvalues)
    report: dict[str, object] = {
        "correlation": analysis.correlation.to_dict(),
        "kmo": analysis.kmo,
        "bartlett": {"chi_square": analysis.bartlett_chi_square, "df": analysis.bartlett_df, "p": analysis.bartlett_p},
        "eigenvalues": analysis.eigenvalues.tolist(),
        "variance_explained": {
            "initial": (analysis.eigenvalues / width).tolist(),
            "factors": (analysis.variances / width).tolist(),
        },
        "communalities": analysis.communalities.to_dict(),
        "heywood": analysis.heywood,
        "loadings": analysis.loadings.T.to_dict("list"),
        "score_coefficients": analysis.score_coefficients.T.to_dict("list"),
    }
    if compared is not None:
        report["communalities_by_extraction"] = compared.astype(object).where(compared.notna(), None).to_dict()
    return report


def _print_text(analysis: "FactorAnalysis", compared: "pd.DataFrame | None", method: str) -> None:
    import pandas as pd

    width = len(analysis.eigenvalues)

    def explained(variances: pd.Series) -> pd.DataFrame:
        percent = 100 * variances / width
        return pd.DataFrame({"variance": variances, "%": percent, "cumulative %": percent.cumsum()})

    print(
        f"KMO {analysis.kmo:.3f}; Bartlett chi-square {analysis.bartlett_chi_square:.1f}, "
        f"df {analysis.bartlett_df}, p {analysis.bartlett_p:.3f}"
    )
    sections = {
        "Pearson correlations": analysis.correlation,
        "Communalities by extraction": compared,
        "Eigenvalues": explained(pd.Series(analysis.eigenvalues, range(1, width + 1))),
        "Variance explained by the factors": explained(analysis.variances),
        f"Loadings ({method})": analysis.loadings.assign(communality=analysis.communalities),
        "Score coefficients": analysis.score_coefficients,
    }
    for title, section in sections.items():
        if section is not None:
            print(f"\n{title}\n{section.to_string(float_format='{:z.3f}'.format, na_rep='-')}")
