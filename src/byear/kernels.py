"""How engines get fast code: numba kernels compiled once, and the shipped models."""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, cast

import xxhash

_MODELS = Path(__file__).with_name("models")
_IMPORT = re.compile(r"^from (byear[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile `function` on first use, keep the result on disk where possible, and run it without the GIL."""
    import numba

    from byear.kernel_cache import KernelCache

    # numba compiles other modules' functions and constants in, but checks only this function's own file.
    # It files the result under the function's name, so the name gets a hash of all that it imports.
    function.__qualname__ += f"_{_source_hash(function.__module__):08x}"
    compiled = numba.njit(nogil=True, fastmath=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # neither the package nor the home folder can be written to
        compiled._cache = KernelCache(function)
    return cast(Function, compiled)


def model_bytes(name: str) -> bytes:
    """The file `byear/models/<name>`."""
    return (_MODELS / name).read_bytes()


@cache
def network(name: str) -> Any:
    """The onnxruntime session of `byear/models/<name>.onnx`. It runs on the calling thread alone."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that imported it before byear
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(
        model_bytes(f"{name}.onnx"), options, providers=["CPUExecutionProvider"]
    )


@cache
def _source_hash(module: str) -> int:
    """Of a loaded module's source, and of every module of byear that it imports, however indirectly."""
    sources: dict[str, str] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources and (file := getattr(sys.modules.get(name), "__file__", None)):
            sources[name] = Path(file).read_text(encoding="utf-8")
            for package, names in _IMPORT.findall(sources[name]):
                pending += [package, *(f"{package}.{each}" for each in re.findall(r"\w+", names))]
    return xxhash.xxh32_intdigest("".join(sources.values()).encode())
