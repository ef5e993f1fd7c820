"""The baseline of a stream processing library: Quix Streams, which only archives and averages.

Quix needs older versions of pydantic and confluent-kafka than Tuyere does, so uv runs it in an environment of its own.
"""

import json
import subprocess
import sys
from pathlib import Path

from tuyere import settings

QUIX = "quixstreams[influxdb1]==3.28.1"
UV = Path(sys.executable).with_name("uv")


def copy(client: dict[str, object], topic: str, influx: settings.Influx, messages: int) -> float:
    """Archive and average this many readings, and return the seconds from the first until all are durable."""
    sink = {
        "host": influx.url.host,
        "port": influx.url.port,
        "database": influx.database,
        "username": influx.user,
        "password": influx.secret,
    }
    job = {"client": client, "topic": topic, "influx": sink, "messages": messages}
    command = [UV, "run", "--quiet", "--isolated", "--no-project", "--python", sys.executable, "--with", QUIX]
    application = Path(__file__).with_name("quix_application.py")
    done = subprocess.run([*command, application], input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True)
    return float(done.stdout)
