"""How engines get fast code: numba kernels compiled once, and the shipped ONNX models."""

from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile `function` on first use, keep the result on disk, and run it without the GIL."""
    import numba

    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))


@cache
def network(name: str) -> Any:
    """The onnxruntime session of `byear/models/<name>.onnx`. It runs on the calling thread alone."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = files("byear").joinpath("models", f"{name}.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
