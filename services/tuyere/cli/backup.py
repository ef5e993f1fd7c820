"""`tuyere backup`: a copy of a data folder, which may be in use."""

import shlex
import shutil
import tempfile
from pathlib import Path
from typing import Annotated

import typer

from tuyere.cli import options
from tuyere.cli.embedded import DATA_DIR
from tuyere.errors import InputError
from tuyere.runtime.console import print_note


def backup(
    target: Annotated[Path, typer.Argument(metavar="NEW_FOLDER", help="It appears only when the backup is whole.")],
    data_dir: options.DataDir = DATA_DIR,
) -> None:
    """Copy a data folder as it is at one moment. It is safe while `run` is writing."""
    from tuyere.bootstrap.data_folder import DATABASE, LOG, SERIES, require_folder
    from tuyere.storage.adapters.sqlite_backup import copy_together

    # The folder is not opened, because that would migrate it, and this may be the backup before an upgrade.
    require_folder(data_dir)
    if missing := [name for name in (LOG, SERIES) if not (data_dir / name).exists()]:
        raise InputError(
            f"{data_dir} has no {missing[0]}; put it back, or start `tuyere run` once to record the loss and go on"
        )
    if target.exists():
        raise InputError(f"{target} exists; name a new folder")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=f"{target.name}.partial.", dir=target.parent))
    try:
        # Checkpoints move, and the series store changes, only under the database's write lock. The log is pruned only
        # up to the checkpoints. So while that lock is held, the three agree.
        copy_together(data_dir / DATABASE, [data_dir / LOG, data_dir / SERIES], draft)
        draft.rename(target)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    print_note(f"backed up {data_dir}; to use the copy: tuyere run --data-dir {shlex.quote(str(target))}")
