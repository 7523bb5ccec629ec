"""Serves stateless Streamable HTTP at /mcp."""

import json
import math
import os
import socket
import sys
from types import FrameType

import uvicorn
from mcp.server.transport_security import TransportSecuritySettings
from sse_starlette.sse import AppStatus
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp

from .base import Server
from .deadlines import ImpatientProtocol
from .guards import checked_key, require_key, require_known_site
from .lifespan import STOP_SECONDS, exit_within, manage_lifespan
from .services import are_ready
from .settings import SettingError, list_setting, number_setting

LARGEST_BODY = 4 * 1024 * 1024
MOST_CONNECTIONS = 1000


def create_app(server: Server, key: str | None) -> ASGIApp:
    app = server.streamable_http_app(
        stateless_http=True,
        max_request_body_size=LARGEST_BODY,
        # require_known_site does this for every path, and whatever address we listen on.
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),
    )
    app.add_route("/health", health)

    origins = [origin.rstrip("/") for origin in list_setting("MCP_ALLOWED_ORIGINS")]
    if "*" in origins:
        raise SettingError("MCP_ALLOWED_ORIGINS takes whole origins, such as https://example.com.")
    # CORS comes before the key, as a browser's preflight request never carries one.
    with_cors = CORSMiddleware(
        # A server that was given a token verifier has the SDK check its callers instead.
        app if server.settings.auth else require_key(app, checked_key(key)),
        allow_origins=origins,
        allow_methods=["GET", "POST"],
        allow_headers=["*"],
        expose_headers=["WWW-Authenticate"],
    )
    return require_known_site(with_cors, list_setting("MCP_ALLOWED_HOSTS"), origins)


async def health(_: Request) -> JSONResponse:
    if are_ready():
        return JSONResponse({"status": "ok"})
    return JSONResponse({"status": "starting"}, 503, {"Retry-After": "1"})


def serve_http(server: Server, key: str | None) -> None:
    drain_seconds = math.ceil(
        number_setting("MCP_SHUTDOWN_TIMEOUT_MS", 25_000, range(2**31)) / 1000
    )

    class Draining(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            # uvicorn sets no limit on a lifespan that is still starting.
            exit_within(drain_seconds + STOP_SECONDS)
            super().handle_exit(sig, frame)

    manage_lifespan(server, start_services=True)
    # Despite its name, that drain cuts off the replies of calls that are running at SIGTERM.
    AppStatus.enable_automatic_graceful_drain = False
    config = uvicorn.Config(
        create_app(server, key),
        http=ImpatientProtocol,
        ws="none",
        # An access log would record query strings, where a careless client may put its key.
        log_level="warning",
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=drain_seconds,
    )
    Draining(config).run([listen()])


def listen() -> socket.socket:
    host = os.environ.get("HOST") or "127.0.0.1"
    port = number_setting("PORT", 3202, range(65536))
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        message = f"Cannot listen on {shown}:{port}: {error.strerror}. Set another HOST or PORT."
        raise SettingError(message) from error
    url = f"http://{shown}:{listener.getsockname()[1]}/mcp"
    print(json.dumps({"level": "info", "event": "listening", "url": url}), file=sys.stderr)
    return listener
