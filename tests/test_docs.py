"""The manual's links lead somewhere, and so do the source's mentions of it."""

import re

import pytest

from support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
SOURCE = "shared", "services", "migrations", "tests", "benchmarks", "deploy", "examples"


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    links = re.findall(r"\]\((?!\w+:)([^)]+)\)", prose(page))
    assert [link for link in links if not resolves(link, page)] == []


def test_every_page_that_the_source_names_exists():
    files = [*ROOT.glob("*.yml"), *ROOT.glob("*.toml")]
    files += [file for folder in SOURCE for file in (ROOT / folder).rglob("*.*") if file.suffix != ".pyc"]
    named = {
        (str(file.relative_to(ROOT)), link)
        for file in files
        if file.is_file() and not file.is_relative_to(ROOT / "deploy/secrets")
        for link in re.findall(r"\bdocs/[\w/-]+\.(?:md|json|png)(?:#[\w-]+)?", file.read_text("utf-8", "ignore"))
    }
    assert named
    assert sorted(mention for mention in named if not resolves(mention[1], ROOT / "README.md")) == []
