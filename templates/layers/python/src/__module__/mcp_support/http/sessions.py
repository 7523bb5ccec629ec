"""Sessions for handshake-era clients, which need one to be asked for input and to cancel.

The id carries what the handshake said, so nothing is stored and every replica can read it. It needs
no signature: a client is free to say anything of itself, and the id grants nothing.
"""

import base64
import json
import secrets
from typing import Any

from mcp.server.connection import Connection
from mcp.shared.dispatcher import Outbound

from ..inputs import QUESTIONS

SESSION_HEADER = "mcp-session-id"
# Well within what proxies allow a header.
LONGEST_ID = 2048


def new_session(handshake: dict[str, Any]) -> str:
    info = {key: handshake["clientInfo"][key][:64] for key in ("name", "version")}
    declared = handshake["capabilities"]
    session = encode(info, declared)
    if len(session) <= LONGEST_ID:
        return session
    needed = (name for name, _ in QUESTIONS.values() if declared.get(name) is not None)
    return encode(info, {name: {} for name in needed})


def encode(info: object, capabilities: object) -> str:
    facts = base64.urlsafe_b64encode(json.dumps([info, capabilities]).encode()).decode()
    return f"{secrets.token_urlsafe(16)}.{facts}"


def handshake_connection(session: str | None, version: str, outbound: Outbound) -> Connection:
    """A client without a session of ours is served too, but cannot be asked."""
    try:
        info, capabilities = json.loads(base64.urlsafe_b64decode((session or "").partition(".")[2]))
    except (ValueError, TypeError, RecursionError):
        info = capabilities = None
    connection = Connection.from_envelope(version, info, capabilities, outbound=outbound)
    connection.session_id = session
    return connection
