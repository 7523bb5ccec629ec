"""A server.py that uses the SDK's own options. The tests copy this file into a generated project."""

import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import anyio
from mcp.server import Extension
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings

from .database import database
from .mcp_support import Server


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[dict[str, int]]:
    print("event: lifespan started", file=sys.stderr)
    db = await database.get()
    yield {"schema": db.execute("PRAGMA user_version").fetchone()[0]}
    await anyio.sleep(0.05)
    db.execute("SELECT 1")
    print("event: lifespan stopped", file=sys.stderr)


class Audit(Extension):
    identifier = "com.example/audit"

    @asynccontextmanager
    async def extension_lifespan(self) -> AsyncIterator[None]:
        print("event: extension started", file=sys.stderr)
        yield


class Verifier:
    async def verify_token(self, token: str) -> AccessToken | None:
        known = token in ("owner", "guest")
        return AccessToken(token=token, client_id="app", scopes=[], subject=token) if known else None


server = Server(
    lifespan=lifespan,
    extensions=[Audit()],
    subscriptions=None,
    token_verifier=Verifier(),
    auth=AuthSettings(issuer_url="https://issuer.example.test", resource_server_url=None),
)
