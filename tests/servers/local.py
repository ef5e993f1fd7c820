"""Running the programs that `make servers` installs."""

import os
import random
import socket
import subprocess
from contextlib import suppress
from pathlib import Path

ROOT = Path(__file__).parents[2]
DEPLOY = ROOT / "deploy"
INSTALL = Path(os.environ.get("TUYERE_TEST_SERVERS") or ROOT / ".servers").absolute()

_used_ports = set()


def installed():
    return all((INSTALL / part / "installed").exists() for part in ("kafka", "conda", "debian"))


def environment(variables=()):
    """This process's environment, with the installed programs first on its path and no Tuyere settings of its own."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("TUYERE_")}
    path = os.pathsep.join(map(str, [INSTALL / "conda/bin", INSTALL / "debian/usr/bin", os.environ["PATH"]]))
    return inherited | {"PATH": path} | {name: str(value) for name, value in dict(variables).items()}


def free_port():
    """A port below the ephemeral range, so that no outgoing connection takes it while its server is stopped."""
    while True:
        port = random.SystemRandom().randrange(15_000, 32_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            if port not in _used_ports:
                _used_ports.add(port)
                return port


class Process:
    """A program whose output is appended to a file."""

    def __init__(self, command, variables, log):
        self.log = log
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                command,
                env=environment(variables),
                cwd=log.parent,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.pid = self._process.pid

    @property
    def running(self):
        return self._process.poll() is None

    @property
    def logs(self):
        return self.log.read_text(errors="replace")

    def wait(self, seconds=120):
        """The exit status."""
        return self._process.wait(seconds)

    def stop(self):
        """SIGTERM. Returns the exit status."""
        self._process.terminate()
        return self.wait()

    def kill(self):
        self._process.kill()
        self.wait()

    def run_command(self, command):
        """Run another program where this one runs. Returns its exit status and output."""
        done = subprocess.run(command, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        return done.returncode, done.stdout
