"""The one rule for tools, resources and prompts: a request needs every scope that is listed."""

import re
from collections.abc import Iterable, Set
from contextvars import ContextVar

from .failures import CodedError
from .settings import SettingError

# The characters that RFC 6749 allows in a scope. They all fit in a quoted header value.
SCOPE = re.compile(r"[!#-\[\]-~]+")

# What the request's key or token holds. None is everything, as on stdio, where the client is the
# user's own program.
granted: ContextVar[Set[str] | None] = ContextVar("granted", default=None)


def checked_scopes(scopes: Iterable[str], owner: str) -> tuple[str, ...]:
    names = tuple(scopes)
    if isinstance(scopes, str) or not all(map(SCOPE.fullmatch, names)):
        raise SettingError(f"{owner} takes names in a list, each without spaces or quotes.")
    return names


def missing_scopes(needed: Iterable[str], held: Set[str] | None) -> list[str]:
    return [] if held is None else [scope for scope in needed if scope not in held]


def require_scopes(name: str, needed: Iterable[str]) -> None:
    if missing := missing_scopes(needed, granted.get()):
        raise CodedError("FORBIDDEN", f"{name} needs the scopes: {' '.join(missing)}.")
