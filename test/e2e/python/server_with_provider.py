"""A server.py that lists a private resource and, if told to, checks tokens. It goes into a project."""

import os

from mcp.server import ResourceProvider
from mcp.server.auth.provider import AccessToken
from mcp.server.auth.settings import AuthSettings
from mcp.types import Resource

from .mcp_support import Server


class Mine(ResourceProvider):
    identifier = "com.example/mine"

    async def list_resources(self, ctx: object) -> list[Resource]:
        return [Resource(name="mine", uri="private://mine")]

    async def read_resource(self, ctx: object, params: object) -> None:
        return None


class Verifier:
    """A token is its subject and its scopes, joined by commas."""

    async def verify_token(self, token: str) -> AccessToken:
        subject, *scopes = token.split(",")
        return AccessToken(token=token, client_id="app", scopes=scopes, subject=subject)


auth = AuthSettings(
    issuer_url="https://issuer.example.test",
    resource_server_url="https://shop.example.test/mcp",
    required_scopes=["mcp"],
    validate_token_resource=False,
)
checks = {"token_verifier": Verifier(), "auth": auth} if os.environ.get("TEST_TOKENS") else {}
server = Server(extensions=[Mine()], **checks)
