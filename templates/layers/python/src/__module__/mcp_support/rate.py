"""MCP_RATE_LIMIT: calls a second for each caller, with a burst of ten seconds' worth."""

import math
import time
from collections import OrderedDict

from .settings import number_setting

BURST_SECONDS = 10
MOST_CALLERS = 10_000


class RateLimit:
    def __init__(self, default: int) -> None:
        self.per_second = number_setting("MCP_RATE_LIMIT", default, range(2**31))
        # When each caller has its whole burst again. The least recent caller is first.
        self._rested: OrderedDict[str, float] = OrderedDict()

    def spend(self, caller: str, calls: int) -> int:
        """Counts the calls and returns 0, or else returns the seconds to wait before they fit."""
        if not self.per_second or not calls:
            return 0
        now = time.monotonic()
        owed = max(self._rested.get(caller, now) - now, 0) + calls / self.per_second
        if owed > BURST_SECONDS:
            return math.ceil(owed - BURST_SECONDS)
        self._rested[caller] = now + owed
        self._rested.move_to_end(caller)
        if len(self._rested) > MOST_CALLERS:
            self._rested.popitem(last=False)
        return 0

    def explain(self, calls: int, seconds: int) -> str:
        if calls > (burst := self.per_second * BURST_SECONDS):
            return f"MCP_RATE_LIMIT allows {burst} calls at once. Send a smaller batch."
        return (
            f"Too many calls: MCP_RATE_LIMIT allows {self.per_second} a second. Wait {seconds} s."
        )
