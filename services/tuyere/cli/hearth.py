"""`tuyere hearth`: fit the hearth model, and run it over files."""

from collections import Counter

import typer

from tuyere.cli import options
from tuyere.cli.output import atomic_write, csv_file, format_counts
from tuyere.cli.reader import FileReader, reads_files
from tuyere.runtime.console import print_note, progress_bar

app = typer.Typer(help="Follow the hearth's heat, and advise on fuel.")


@app.command()
@reads_files()
def fit(reader: FileReader, files: options.Files, out: options.ModelOut) -> None:
    """Learn the course of the hearth's heat from weeks or months of casts, and any readings."""
    from tuyere.advice.fitting import fit_hearth

    history = reader.load_history(files)
    with atomic_write(out, [*files, reader.config]) as draft:
        file, notes = fit_hearth(history.table.load().values, history.plant, history.furnace)
        draft.write_bytes(file.to_bytes())
    print_note(*notes, f"wrote {out}: {file.manifest.validation['training_steps']:,.0f} hours")


@app.command()
@reads_files()
def score(reader: FileReader, model: options.ModelPath, files: options.Files, out: options.CsvOut) -> None:
    """Write each hour's state, level, forecast, chance of going cold and advice."""
    from tuyere.advice.hours import KIND
    from tuyere.advice.model import HearthModel
    from tuyere.adviser.offline import score_hours
    from tuyere.models.modelfile import ModelFile
    from tuyere.reports.hearth_table import hearth_columns

    fitted = HearthModel.from_file(ModelFile.read(model, KIND))
    history = reader.load_history(files, expected=fitted.manifest.tags)
    print_note(*fitted.require(history.table.present))
    with progress_bar("Scoring") as progress:
        hours = score_hours(fitted, history.plant, history.furnace_id, history.furnace, history.batches(progress))
    columns = hearth_columns(hours)
    with csv_file(out, [model, *files, reader.config], history.plant.time_zone, columns) as table:
        table.write_columns(columns.values())
    advised = sum(bool(hour.advice) for hour in hours)
    states = Counter(str(hour.state) for hour in hours)
    print_note(f"wrote {out}: {format_counts(states, 'hours')}; a change is advised in {advised:,}")
