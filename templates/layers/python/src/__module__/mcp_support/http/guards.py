"""Who may talk to the HTTP server."""

import hmac
import re

from starlette.datastructures import Headers

from ..settings import SHORTEST_SECRET, SettingError, list_setting, secret_setting
from .reply import Refusal

LOOPBACK_NAMES = ["localhost", "127.0.0.1", "[::1]"]
HOST_AND_PORT = re.compile(r"([\w.-]+|\[[\da-f:.]+\])(?::\d+)?")
ADDRESS = re.compile(r"\d+(\.\d+){3}|\[.*")
DEFAULT_PORT = re.compile(r"(?<=^http:)(//.*):80$|(?<=^https:)(//.*):443$")
EXAMPLE_KEY = "replace-me-with-a-long-random-key"


def read_key() -> bytes:
    key = secret_setting("MCP_API_KEY")
    if not key:
        fault = "is not set"
    elif key == EXAMPLE_KEY:
        fault = "is still the example value"
    elif len(key) < SHORTEST_SECRET:
        fault = f"is shorter than {SHORTEST_SECRET} characters"
    elif not re.fullmatch(r"[!-~]+", key):
        fault = "has spaces or other characters that a header cannot carry"
    else:
        return key.encode()
    raise SettingError(
        f"MCP_API_KEY {fault}. "
        "Set it, in .env or the environment, to the output of: openssl rand -hex 32"
    )


def check_key(headers: Headers, key: bytes) -> None:
    scheme, _, token = headers.get("authorization", "").partition(" ")
    if not (hmac.compare_digest(token.strip().encode(), key) and scheme.lower() == "bearer"):
        advice = 'Send the header "Authorization: Bearer <key>".'
        raise Refusal(401, "invalid_token", advice, {"www-authenticate": "Bearer"})


def hostname_of(host: str) -> str:
    found = HOST_AND_PORT.fullmatch(host.lower())
    return found[1] if found else ""


def parse_host(entry: str) -> str:
    if name := hostname_of(entry):
        return name
    raise SettingError(f'MCP_ALLOWED_HOSTS takes names such as mcp.example.com, not "{entry}".')


def parse_origin(entry: str) -> str:
    origin = entry.lower().removesuffix("/")
    if hostname_of(origin.partition("://")[2]):
        return DEFAULT_PORT.sub(r"\1\2", origin)
    example = "https://app.example.com"
    raise SettingError(f'MCP_ALLOWED_ORIGINS takes origins such as {example}, not "{entry}".')


class Sites:
    """Stops web pages on other sites, and those that point their own name at this machine."""

    def __init__(self) -> None:
        self.hosts = {*LOOPBACK_NAMES, *map(parse_host, list_setting("MCP_ALLOWED_HOSTS"))}
        self.origins = set(map(parse_origin, list_setting("MCP_ALLOWED_ORIGINS")))

    def check_host(self, headers: Headers, *, is_probe: bool) -> None:
        name = hostname_of(headers.get("host", ""))
        # Load balancers probe by address, which no web page can rebind.
        if name not in self.hosts and not (is_probe and ADDRESS.fullmatch(name)):
            raise Refusal(403, "forbidden_host", "This Host is not listed in MCP_ALLOWED_HOSTS.")

    def check_origin(self, headers: Headers, *, is_preflight: bool) -> dict[str, str]:
        """Returns the headers that let a listed page read the answer (CORS)."""
        origin = headers.get("origin")
        vary = {"vary": "Origin"} if self.origins else {}
        if origin is None:
            return vary
        if origin not in self.origins:
            scheme, _, host = origin.partition("://")
            if scheme in ("http", "https") and hostname_of(host) in LOOPBACK_NAMES:
                return vary
            problem = "This Origin is not listed in MCP_ALLOWED_ORIGINS."
            raise Refusal(403, "forbidden_origin", problem)
        cors = vary | {
            "access-control-allow-origin": origin,
            "access-control-expose-headers": "WWW-Authenticate, Retry-After, Mcp-Session-Id",
        }
        if not is_preflight:
            return cors
        return cors | {
            # Tools name their own Mcp-Param-* headers, so no fixed list would do.
            "access-control-allow-headers": headers.get("access-control-request-headers", ""),
            "access-control-allow-methods": "GET, POST",
            "access-control-max-age": "600",
            "vary": "Origin, Access-Control-Request-Headers",
        }
