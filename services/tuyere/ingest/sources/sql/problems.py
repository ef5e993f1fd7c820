"""Says in plain words why a plant's database cannot be read, and what to do about it."""

import re

# What SQL Server, Oracle, MySQL, PostgreSQL and SQLite say. The first that fits is used.
# The numbers are for servers that speak another language. They come first in the text, or after "ORA-".
_CAUSES = [
    (
        r"^(229|230|1044|1142|1143|4060)\b|ORA-01031|permission (was )?denied",
        "the user may not read this data; ask the database's administrator for the right to read it",
    ),
    (
        r"^(1045|1698|18456)\b|ORA-(01017|2800[01])|login failed|authentication failed|no password supplied",
        "the database refused the login; check the user in the url, and the password in TUYERE_SOURCE_<NAME>_PASSWORD",
    ),
    (
        r"^(207|1054)\b|ORA-00904|no such column|column \S+ does not exist",
        "the table lacks a column; correct its name in the source's settings or query",
    ),
    (
        r"^(208|1146)\b|ORA-00942|no such table|relation \S+ does not exist",
        "the table or view does not exist; correct its name in the source's settings or query",
    ),
    (
        r"^(911|1049)\b|ORA-12514|DPY-6001|database \S+ does not exist",
        "the server has no such database; correct its name in the url",
    ),
    (
        r"^(102|156|1064)\b|ORA-009\d\d|syntax error",
        "the query is not valid SQL; correct the source's `query` or `where`",
    ),
    (
        r"^(2003|20002|20009)\b|ORA-12541|DPY-6005|connection refused|(resolve|translate) host",
        "the database cannot be reached; check the host and port in the url, the network, and that the server runs",
    ),
    (
        r"^(1205|20003)\b|DPY-4024|timed out|timeout|is locked",
        "the database did not answer in time; check its load and its locks, or raise timeout_s",
    ),
    (
        r"^(2006|2013|20047)\b|ORA-0311[34]|DPY-4011|closed the connection|connection reset",
        "the connection to the database broke; if that recurs, check the network and the server's log",
    ),
]
_UNKNOWN = "the database cannot be read; show this to its administrator, and try `tuyere sources check`"


def explain(driver_text: str) -> str:
    """Return the cause and the cure, and then the driver's own words.

    >>> explain("no such table: lab").split("; ")[::2]
    ['the table or view does not exist', 'the database says: no such table: lab']
    """
    cause = next((text for pattern, text in _CAUSES if re.search(pattern, driver_text, re.IGNORECASE)), _UNKNOWN)
    return f"{cause}; the database says: {driver_text}"
