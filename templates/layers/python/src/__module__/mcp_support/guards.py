"""Who may talk to the HTTP server."""

import hmac
import re

from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from .settings import SettingError

LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"]
HOST_AND_PORT = re.compile(r"([\w.-]+|\[[\da-f:.]+\])(?::\d+)?")
EXAMPLE_KEY = "replace-me-with-a-long-random-key"
SHORTEST_KEY = 32


def checked_key(key: str | None) -> str:
    if not key:
        fault = "is not set"
    elif key == EXAMPLE_KEY:
        fault = "is still the example value"
    elif len(key) < SHORTEST_KEY:
        fault = f"is shorter than {SHORTEST_KEY} characters"
    elif not re.fullmatch(r"[!-~]+", key):
        fault = "has spaces or other characters that a header cannot carry"
    else:
        return key
    raise SettingError(
        f"MCP_API_KEY {fault}. "
        "Set it, in .env or the environment, to the output of: openssl rand -hex 32"
    )


def hostname_of(host: str) -> str | None:
    found = HOST_AND_PORT.fullmatch(host.lower())
    return found[1] if found else None


def refusal(status: int, code: str, message: str) -> JSONResponse:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"error": code, "error_description": message}, status, challenge)


def require_known_site(app: ASGIApp, hosts: list[str], origins: list[str]) -> ASGIApp:
    """Stops web pages on other sites, and those that point their own name at this machine."""
    names = {*LOOPBACK_NAMES, *filter(None, map(hostname_of, hosts))}

    def check(headers: Headers) -> JSONResponse | None:
        if hostname_of(headers.get("host", "")) not in names:
            return refusal(403, "forbidden_host", "This Host is not listed in MCP_ALLOWED_HOSTS.")
        origin = headers.get("origin")
        if origin is None or origin in origins:
            return None
        scheme, _, host = origin.partition("://")
        if scheme in ("http", "https") and hostname_of(host) in LOOPBACK_NAMES:
            return None
        return refusal(403, "forbidden_origin", "This Origin is not listed in MCP_ALLOWED_ORIGINS.")

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refused = scope["type"] == "http" and check(Headers(scope=scope))
        await (refused or app)(scope, receive, send)

    return guarded


def require_key(app: ASGIApp, key: str) -> ASGIApp:
    """Admits the clients that send the key as a bearer token, and anyone to /health."""

    def check(headers: Headers) -> JSONResponse | None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        if hmac.compare_digest(token.strip().encode(), key.encode()) and scheme.lower() == "bearer":
            return None
        return refusal(401, "invalid_token", 'Send the header "Authorization: Bearer <key>".')

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        needs_key = scope["type"] == "http" and scope["path"] != "/health"
        refused = needs_key and check(Headers(scope=scope))
        await (refused or app)(scope, receive, send)

    return guarded
