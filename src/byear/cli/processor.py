"""Settings for the libraries under a command, which they read when they are imported."""

import os
import re
from contextlib import suppress
from pathlib import Path

_ZEN_4 = re.compile(r"AuthenticAMD\ncpu family\s*: 25\n.*\bavx512f\b", re.DOTALL)


def tune_libraries(cpu_info: Path = Path("/proc/cpuinfo")) -> None:
    """Leaves alone whatever the user has set."""
    # Queries and files already run side by side, and starting BLAS's threads slows every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with suppress(OSError), cpu_info.open(encoding="ascii", errors="replace") as file:
        # numpy's AVX-512 sort uses an instruction that is slow on Zen 4, and takes five times as long there.
        if _ZEN_4.search(file.read(4096)) and "NPY_ENABLE_CPU_FEATURES" not in os.environ:
            os.environ.setdefault("NPY_DISABLE_CPU_FEATURES", "X86_V4 AVX512_ICL AVX512_SPR")
