"""Reads request bodies, within a limit for each and one for all of them."""

import re
from typing import Self

from starlette.requests import ClientDisconnect, Request

from ..limits import LIMITS, MEGABYTE
from .reply import Refusal

JSON_TYPE = re.compile(r"application/json\s*(;|$)", re.IGNORECASE)


class Body:
    """Holds a share of the memory until its request is answered, as its arguments live so long."""

    all_bytes = 0

    def __enter__(self) -> Self:
        self.share = 0
        return self

    def __exit__(self, *_: object) -> None:
        Body.all_bytes -= self.share

    async def read(self, request: Request) -> bytes:
        if not JSON_TYPE.match(request.headers.get("content-type", "")):
            raise Refusal(415, "unsupported_media_type", "Send Content-Type: application/json.")
        check_size(int(request.headers.get("content-length", 0)))
        data = bytearray()
        try:
            async for chunk in request.stream():
                data += chunk
                self._grow(len(data))
        except ClientDisconnect as error:
            raise Refusal(400, "incomplete_body", "The body was cut off.") from error
        except Refusal:
            # The traceback would keep it for as long as the client goes on sending.
            data.clear()
            raise
        return bytes(data)

    def _grow(self, size: int) -> None:
        check_size(size)
        if size <= LIMITS.small_body_bytes:
            return
        if Body.all_bytes - self.share + size > LIMITS.held_bytes:
            raise overloaded("holds too many large requests")
        Body.all_bytes += size - self.share
        self.share = size


def check_size(size: int) -> None:
    if size > LIMITS.body_bytes:
        limit = LIMITS.body_bytes // MEGABYTE
        raise Refusal(413, "body_too_large", f"A request body can be at most {limit} MB.")


def overloaded(reason: str) -> Refusal:
    return Refusal(503, "overloaded", f"The server {reason}. Try again.", {"retry-after": "1"})
