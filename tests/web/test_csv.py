import re

from web.helpers import download, parse_csv

FORMULAS = ["=1+1", "+1", "-1", "@A1", "\t=1", "\r=1", "  =1", "\u3000\u200b=1", '"=1', "\uff1d1", "\uff0b1", "\uff201"]
SPLIT = ["a;=1+1", "a; -1", 'a;"@A1', "a\n=1", "a\r\n+1", "a\t=1"]
PLAIN = ['风量, "x"', "a-b", "CO₂; dry", "two\nlines"]


def test_no_text_runs_as_a_formula_and_numbers_stay_numbers(page):
    page.goto("/")
    stamps = page.evaluate(
        """async () => {
          const { csvTime } = await import("/web/csv.js");
          const twice = ["00:30", "01:30"].map((time) => csvTime(`2024-10-27T${time}:00Z`, "Europe/Berlin"));
          return [...twice, csvTime(0.9, "America/St_Johns"), csvTime(null, "UTC")];
        }"""
    )
    assert stamps == ["2024-10-27T02:30:00+02:00", "2024-10-27T02:30:00+01:00", "1969-12-31T20:30:00-03:30", None]

    rows = [["n", -1.5, 0, None, float("nan"), True], *([text, text] for text in FORMULAS + SPLIT), PLAIN]
    write = "async (rows) => (await import('/web/csv.js')).downloadCsv('a.csv', rows)"
    name, text = download(page, lambda: page.evaluate(write, rows))
    assert name == "a.csv"
    assert text.startswith('\ufeff"n",-1.5,0,,,1\r\n')
    _, *read, plain = parse_csv(text)
    assert plain == PLAIN
    assert [row[0].replace("'", "") for row in read] == FORMULAS + SPLIT
    for delimiter in ",;\t":
        for cell in (cell for row in parse_csv(text, delimiter)[1:] for cell in row):
            assert not re.match(r'[\t\r]|[\s\u200b"]*[-=+@\uff1d\uff0b\uff20]', cell), (delimiter, cell)
