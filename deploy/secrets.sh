#!/usr/bin/env bash
# Writes a random password for each account into deploy/secrets. It never changes one that is there.
set -euo pipefail
folder=$(dirname "$0")/secrets

# Containers with different users must read these files, so only the folder's mode can protect them.
mkdir -p "$folder"
chmod 700 "$folder"
umask 022

for name in kafka_password kafka_plant_password mysql_password mysql_root_password influx_password; do
    if [ ! -s "$folder/$name" ]; then
        od -An -N24 -tx1 /dev/urandom | tr -d ' \n' >"$folder/$name"
        echo "Wrote $folder/$name"
    fi
done

# While this is empty, Kafka's published listener has no TLS.
[ -e "$folder/kafka.pem" ] || : >"$folder/kafka.pem"
