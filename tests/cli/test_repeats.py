"""An option that takes one value is refused if it is given twice, by every command."""

import pytest
import typer

from tuyere.cli.command import Command
from tuyere.cli.main import app


def commands_of(group):
    for command in group.commands.values():
        yield from commands_of(command) if hasattr(command, "commands") else [command]


def test_every_command_checks_its_options():
    assert [each.name for each in commands_of(typer.main.get_command(app)) if not isinstance(each, Command)] == []


@pytest.mark.parametrize(
    ("arguments", "option"),
    [
        ("simulate --out a --days 1 --out=b", "--out"),
        ("users list --data-dir a --data-dir b", "--data-dir"),
        ("factors a.csv --screen --screen 0.4", "--screen"),
    ],
)
def test_a_second_value_does_not_replace_the_first(tuyere, tmp_path, arguments, option):
    result = tuyere(*arguments.split(), succeed=False)
    assert result.err.startswith(f"error: {option} is given 2 times, and takes one value; see `")
    assert not list(tmp_path.iterdir())


def test_a_repeatable_option_may_be_repeated(tuyere, tmp_path):
    (tmp_path / "a.csv").write_text("time,site,probe,value\n2024-03-01 00:00,north,x,1\n")
    assert "north.x" in tuyere("read", "a.csv", "--tag-column", "site", "--tag-column", "probe").out
