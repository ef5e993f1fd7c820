#!/usr/bin/env bash
# MySQL commands for the health check, backup.sh and restore.sh. It runs in MySQL's container.
set -euo pipefail

# Over TCP, which the image's temporary server does not offer while it is still creating the accounts.
client() {
    "$1" --defaults-extra-file=<(printf '[client]\npassword="%s"\n' "$(<"$MYSQL_PASSWORD_FILE")") \
        --host=127.0.0.1 --user="$MYSQL_USER" --default-character-set=utf8mb4 --max-allowed-packet=1G "${@:2}"
}

case $1 in
ping) client mysql --execute="DO 1" ;;
tables) client mysql --skip-column-names --execute="SHOW TABLES" "$MYSQL_DATABASE" ;;
dump) client mysqldump --single-transaction --hex-blob --no-tablespaces --set-gtid-purged=OFF "$MYSQL_DATABASE" ;;
load) client mysql "$MYSQL_DATABASE" ;;
*) exit 2 ;;
esac
