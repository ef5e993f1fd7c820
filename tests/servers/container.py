"""The same commands in the images that docker-compose.yml pins, for machines with Docker and no `make servers`.

It is untested.
"""

import os
import shutil
import subprocess
from functools import cache

import yaml

from servers.local import DEPLOY, ROOT


@cache
def docker_runs():
    return bool(shutil.which("docker")) and subprocess.run(["docker", "info"], capture_output=True).returncode == 0


class Container:
    """Stands in for a `Process`. Folders and ports are the same inside as outside."""

    def __init__(self, service, command, variables, folder, ports):
        from testcontainers.core.container import DockerContainer

        image = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"][service]["image"]
        container = DockerContainer(image, entrypoint=list(map(str, command)), user=f"{os.getuid()}:{os.getgid()}")
        container.with_volume_mapping(str(DEPLOY), str(DEPLOY)).with_volume_mapping(str(folder), str(folder), "rw")
        container.with_envs(**{name: str(value) for name, value in variables.items()})
        container.ports = {f"{port}/tcp": ("127.0.0.1", port) for port in ports}
        self._container = container.start()

    @property
    def running(self):
        state = self._container.get_wrapped_container()
        state.reload()
        return state.status != "exited"

    @property
    def logs(self):
        return b"".join(self._container.get_logs()).decode(errors="replace")

    def kill(self):
        self._container.stop(force=True)

    def run_command(self, command):
        status, output = self._container.exec(list(map(str, command)))
        return status, output.decode()
