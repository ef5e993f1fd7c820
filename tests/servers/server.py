"""What the three servers have in common."""

import secrets
import shutil
import tempfile
import time
from abc import ABC, abstractmethod
from pathlib import Path

from servers.certificates import write_certificates
from servers.container import Container
from servers.local import Process, free_port, installed


def wait_until(is_up, process, seconds=180):
    """Wait for a process to answer. The limit only ends a test that would otherwise hang."""
    deadline = time.monotonic() + seconds
    while not is_up():
        assert process.running, f"It exited:\n{process.logs[-5000:]}"
        assert time.monotonic() < deadline, f"It never came up:\n{process.logs[-5000:]}"
        time.sleep(0.1)


class Server(ABC):
    """A server on loopback with a temporary folder. As a context manager, it is started and then removed."""

    service: str  # its name in docker-compose.yml

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix=f"tuyere-{self.service}-"))
        self.bind = "127.0.0.1" if installed() else "0.0.0.0"  # a container's ports are published on loopback
        self.password = secrets.token_hex(16)
        self.port = free_port()
        self.ports = [self.port]
        self.process = None
        write_certificates(self.folder)
        self.ca_file = str(self.folder / "ca.pem")
        self.pem_file = str(self.folder / "server.pem")

    @abstractmethod
    def launch(self):
        """The command that starts the server, and its environment."""

    @abstractmethod
    def is_up(self): ...

    def start(self):
        """Start with the same data and ports as before, unless running, and return when the server answers."""
        if self.process and self.process.running:
            return
        command, variables = self.launch()
        if installed():
            self.process = Process(command, variables, self.folder / "log")
        else:
            self.process = Container(self.service, command, variables, self.folder, self.ports)
        wait_until(self.is_up, self.process)

    def stop(self):
        """SIGKILL."""
        if self.process:
            self.process.kill()
            self.process = None

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
