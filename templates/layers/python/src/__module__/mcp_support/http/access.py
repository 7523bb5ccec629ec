"""Applies the rule of scopes to a request, under the key and under a token verifier alike."""

from collections.abc import Iterable

from mcp.server.auth.middleware.auth_context import get_access_token
from mcp.server.auth.routes import build_resource_metadata_url

from ..base import Server
from ..messages import Message
from ..scopes import SCOPE, granted, missing_scopes
from ..settings import SettingError, list_setting
from .reply import Refusal


class Access:
    def __init__(self, server: Server) -> None:
        self.auth = auth = server.settings.auth
        self.hierarchy = [parse_pair(entry) for entry in scope_setting("MCP_SCOPE_HIERARCHY")]
        held = self.with_implied(scope_setting("MCP_API_KEY_SCOPES"))
        self.key_scopes = None if "*" in held else held
        self.always = list(auth.required_scopes or ()) if auth else []
        self.declared = unique(
            [*self.always, *(it for own in server.scopes.values() for it in own)]
        )
        if auth:
            # The SDK knows no hierarchy, so `authorize` checks the required scopes in its place.
            offered = auth.scopes_supported or self.declared or None
            changes = {"required_scopes": None, "scopes_supported": offered}
            server.settings.auth = auth.model_copy(update=changes)

    def with_implied(self, scopes: Iterable[str]) -> set[str]:
        """Only what the setting says counts: a guess could grant what no issuer meant to."""
        held = set(scopes)
        while more := {narrow for broad, narrow in self.hierarchy if broad in held} - held:
            held |= more
        return held

    def advice_for_key(self) -> str | None:
        missing = [] if self.auth else missing_scopes(self.declared, self.key_scopes)
        return key_advice(missing) if missing else None

    def identify(self) -> str | None:
        """Notes what the request's key or token holds, and returns a token's subject."""
        token = get_access_token()
        granted.set(
            self.with_implied(token.scopes if token else ()) if self.auth else self.key_scopes
        )
        return token.subject or token.client_id if token else None

    def authorize(self, server: Server, messages: list[Message]) -> None:
        own = (server.scopes_for(it["method"], it.get("params")) for it in messages)
        needed = unique([*self.always, *(scope for scopes in own for scope in scopes)])
        if not (missing := missing_scopes(needed, granted.get())):
            return
        if not self.auth:
            # No challenge, which would send a client looking for a sign-in that does not exist.
            raise Refusal(403, "insufficient_scope", key_advice(missing))
        challenge = f'Bearer error="insufficient_scope", scope="{" ".join(needed)}"'
        if url := self.auth.resource_server_url:
            challenge += f', resource_metadata="{build_resource_metadata_url(url)}"'
        problem = f"The token lacks: {' '.join(missing)}."
        raise Refusal(403, "insufficient_scope", problem, {"www-authenticate": challenge})


def unique(scopes: list[str]) -> list[str]:
    return list(dict.fromkeys(scopes))


def key_advice(missing: list[str]) -> str:
    return f"The key lacks: {' '.join(missing)}. The server grants scopes in MCP_API_KEY_SCOPES."


def scope_setting(name: str) -> list[str]:
    scopes = list_setting(name)
    if all(map(SCOPE.fullmatch, scopes)):
        return scopes
    raise SettingError(f"{name} takes names separated by spaces, without quotes.")


def parse_pair(entry: str) -> tuple[str, str]:
    match entry.split("="):
        case [broad, narrow] if broad and narrow:
            return broad, narrow
    example = "orders:write=orders:read"
    raise SettingError(f'MCP_SCOPE_HIERARCHY takes pairs such as {example}, not "{entry}".')
