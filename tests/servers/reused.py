"""One MySQL database for many tests, because migrating a new one takes longer than most of them do."""

from contextlib import suppress

import pymysql


class ReusedDatabase:
    """Remembers a database's tables and rows as they are now, and can put them back."""

    def __init__(self, mysql, name):
        self._mysql = mysql
        self.name = name
        with self._mysql.cursor(name) as cursor:
            self._definitions = _definitions(cursor)
            self._refill = [f"DELETE FROM `{table}`" for table in self._definitions] + [
                cursor.mogrify(f"INSERT INTO `{table}` VALUES %s", [row])
                for table in self._definitions
                for row in _query(cursor, f"SELECT * FROM `{table}`")
            ]

    def reset(self):
        with self._mysql.cursor(self.name) as cursor:
            # A connection that the last test left open may hold locks.
            others = "SELECT id FROM information_schema.processlist WHERE db = database() AND id != connection_id()"
            for [other] in _query(cursor, others):
                with suppress(pymysql.OperationalError):  # it has gone by itself
                    cursor.execute(f"KILL {other}")

            # A definition includes the next AUTO_INCREMENT, so ids start again too.
            found = _definitions(cursor).items()
            wanted = self._definitions.items()
            drops = [f"DROP TABLE `{table}`" for table, _ in found - wanted]
            creates = [definition for _, definition in wanted - found]
            _query_all(cursor, ["SET foreign_key_checks = 0", *drops, *creates, "BEGIN", *self._refill, "COMMIT"])
            self._definitions = _definitions(cursor)  # MySQL formats a copy's definition a little differently


def _query(cursor, statement):
    cursor.execute(statement)
    return cursor.fetchall()


def _query_all(cursor, statements):
    """Send all in one request, which is much quicker on a busy machine. Returns the rows of each."""
    results = [_query(cursor, ";".join(statements))]
    while cursor.nextset():
        results.append(cursor.fetchall())
    return results


def _definitions(cursor):
    statements = [f"SHOW CREATE TABLE `{table}`" for [table] in _query(cursor, "SHOW TABLES")]
    return dict(row for [row] in _query_all(cursor, statements))
