"""Settings of the interpreter and its libraries that suit every process of Tuyere's own."""

import atexit
import gc
import os


def tune_process() -> None:
    """Call this before NumPy or pydantic is imported."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # every matrix is small, so threads only wait for each other
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # to look for them, it would open every installed package
    gc.set_threshold(500_000)  # imports and long files make very many objects, and hardly any cycles
    # Once glibc has freed a block this large, it reuses the memory of smaller arrays. Otherwise it asks the kernel for
    # each of them anew, which is a quarter of the time of reading a file. See M_MMAP_THRESHOLD in mallopt(3).
    bytes(31 * 2**20)
    atexit.register(gc.freeze)  # collecting the libraries' objects at exit takes a tenth of a second
