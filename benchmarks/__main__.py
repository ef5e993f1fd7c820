"""Time every feature through every interface, or start one of the other benchmarks by its name.

python benchmarks [DATA] [--only WORDS]... [--small] [--servers]
python benchmarks NAME [ARGUMENT]...
"""

import subprocess
import sys
from os import environ, pathsep
from pathlib import Path

HERE = Path(__file__).resolve().parent
TESTS = HERE.with_name("tests")  # it has the code that starts the servers


def find_benchmark(name: str) -> Path | None:
    """Return the script or the folder of this name, if it can be run."""
    for path, script in (HERE / f"{name}.py", HERE / f"{name}.py"), (HERE / name, HERE / name / "__main__.py"):
        if name.isidentifier() and script.exists() and '"__main__"' in script.read_text(encoding="utf-8"):
            return path
    return None


def main() -> None:
    if benchmark := find_benchmark(sys.argv[1] if sys.argv[1:] else ""):
        paths = pathsep.join(filter(None, [str(HERE), str(TESTS), environ.get("PYTHONPATH")]))
        sys.exit(subprocess.call([sys.executable, benchmark, *sys.argv[2:]], env=environ | {"PYTHONPATH": paths}))

    from features import report

    sys.path.append(str(TESTS))
    report.main(__doc__)


if __name__ == "__main__":
    main()
