"""The route on which a tab fetches its own files, and hands them back to a new session."""

import secrets
from weakref import WeakValueDictionary

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

Files = dict[str, bytes | memoryview]

_MOST_BYTES = 200 * 2**20  # an upload, and the points in use, in pins and in results


class Shelf:
    """One session's files, at an address that only its tab is told."""

    def __init__(self) -> None:
        self.files: Files = {}
        self.room = _MOST_BYTES  # 0 once the tab has handed its work back
        self.secret = secrets.token_hex()
        _SHELVES[self.secret] = self


_SHELVES: WeakValueDictionary[str, Shelf] = WeakValueDictionary()


async def _transfer(request: Request) -> Response:
    shelf, name = _SHELVES.get(request.path_params["secret"]), request.path_params["name"]
    if shelf and request.method == "PUT":
        content = bytearray()
        async for chunk in request.stream():
            if (cost := len(chunk) + 1000) >= shelf.room:  # empty files count too
                return Response(status_code=413)
            shelf.room -= cost
            content += chunk
        shelf.files[name] = bytes(content)
        return Response()
    if shelf and (file := shelf.files.get(name)) is not None:
        return Response(file, 200, {"Cache-Control": "no-store"}, "application/octet-stream")
    return Response(status_code=404)


ROUTE = Route("/{base:path}kept/{secret}/{name}", _transfer, methods=["GET", "PUT"])
