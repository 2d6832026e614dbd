"""numba's cache of compiled kernels, without the imports that only compiling needs."""

from contextlib import suppress
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys


class KernelCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba would first register all that it can compile, and import scipy.linalg: a third of a `hum`.

        Compiled code needs only the runtime. After a miss, the compiler registers the rest by itself.
        """
        rtsys.initialize(target_context)
        with suppress(PermissionError):  # on Windows, while another process is writing it
            return self._load_overload(sig, target_context)
