"""Routes that return dataclasses, which are written by the command's own serialiser."""

import inspect
from collections.abc import Callable
from dataclasses import is_dataclass, make_dataclass
from functools import cache, wraps
from typing import Any, Literal, get_args, get_origin, get_type_hints
from urllib.parse import quote

from fastapi import APIRouter, Response
from numpy.typing import NDArray
from starlette.concurrency import run_in_threadpool

from byear.serialise import members, to_json
from byear.web.errors import AsciiJson


class Router(APIRouter):
    """FastAPI would validate an answer, and a file's name need not be valid Unicode."""

    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        @wraps(endpoint)
        async def serialised(**arguments: Any) -> Response:
            if inspect.iscoroutinefunction(endpoint):
                answer = await endpoint(**arguments)
            else:
                answer = await run_in_threadpool(endpoint, **arguments)
            if isinstance(answer, Response):
                return answer
            return await run_in_threadpool(lambda: AsciiJson(to_json(answer)))

        returned = get_type_hints(endpoint)["return"]
        kinds: list[Any] = [kind for kind in get_args(returned) or [returned] if is_dataclass(kind)]
        options["response_model"] = _described(kinds[0]) if kinds else None
        super().add_api_route(path, serialised, **options)


def attachment(content: bytes, name: str, media_type: str) -> Response:
    """A file to save."""
    return Response(
        content, 200, {"Content-Disposition": f'attachment; filename="{quote(name)}"'}, media_type
    )


@cache
def _described(kind: Any) -> Any:
    """For OpenAPI: a type with each dataclass in it replaced by one of what `to_json` gives of that."""
    if isinstance(kind, type) and is_dataclass(kind):
        hints = get_type_hints(kind)
        types = {
            name: hints.get(name) or get_type_hints(getattr(kind, name).fget)["return"]
            for name, *_ in members(kind)
        }
        described = [(name, _described(each)) for name, each in types.items()]
        return make_dataclass(kind.__name__, described, namespace={"__doc__": kind.__doc__})
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (None, Literal):
        return kind
    if origin is NDArray:
        return list[float]
    return origin[tuple(map(_described, arguments))]
