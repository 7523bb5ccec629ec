"""Where the project's files are, and what its environment says."""

import functools
import json
import os
import secrets
from pathlib import Path
from typing import Any

from dotenv import load_dotenv
from pydantic import BaseModel, ValidationError

from .failures import faults_in

MANIFEST = "mcp-server.json"
SHORTEST_SECRET = 32
PACKAGE = Path(__file__).parents[1]
# Where a wheel carries the manifest and the assets.
IN_WHEEL = PACKAGE / "_project"


class SettingError(Exception):
    """The project or its environment is wrong, in a way that needs no traceback."""


def find_root() -> Path:
    """The folder that holds the manifest and the assets. The working folder never counts."""
    around = PACKAGE.parents[1]
    return IN_WHEEL if IN_WHEEL.exists() and not (around / MANIFEST).exists() else around


PROJECT_ROOT = find_root()
# The server's folder under mcp-servers, if mcp-install has deployed it.
DEPLOYMENT = next((it for it in PACKAGE.parents if os.path.exists(it / ".deployment.json")), None)


class Manifest(BaseModel):
    """What the server itself needs of mcp-server.json."""

    assets: list[str] = []
    variables: dict[str, dict[str, Any]] = {}


@functools.cache
def read_manifest() -> Manifest:
    file = PROJECT_ROOT / MANIFEST
    try:
        return Manifest.model_validate_json(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return Manifest()
    except ValidationError as error:
        raise SettingError(f"Cannot use {file}: {'; '.join(faults_in(error))}.") from error
    except (OSError, ValueError) as error:
        raise SettingError(f"Cannot read {file} as UTF-8 text: {error}") from error


def load_environment() -> None:
    """The real environment wins over .env, and both win over a default in the manifest."""
    named = os.environ.get("MCP_ENV_FILE")
    file = Path(named) if named else (DEPLOYMENT or PROJECT_ROOT) / ".env"
    if named or file.is_file():
        try:
            with file.open(encoding="utf-8-sig") as text:
                load_dotenv(stream=text, interpolate=False)
        except OSError as error:
            raise SettingError(f"Cannot read {file}: {error.strerror}.") from error
        except ValueError as error:
            problem = f"Cannot read {file} as UTF-8 text. It must be saved as UTF-8."
            raise SettingError(problem) from error

    for name, variable in read_manifest().variables.items():
        # Packages leave out a secret's default, so it holds nowhere.
        default = None if variable.get("secret") else variable.get("default")
        # A field that was left blank in an installer's form arrives as an empty value.
        if default is not None and not os.environ.get(name):
            os.environ[name] = default if isinstance(default, str) else json.dumps(default)


def is_verifying() -> bool:
    """An installer is checking that this copy answers, and may yet throw it away."""
    return os.environ.get("MCP_VERIFY") == "1"


def setting(name: str) -> str:
    return os.environ.get(name, "").strip()


@functools.cache
def secret_setting(name: str) -> str:
    """Takes the variable out, so that the programs that tools start do not inherit it."""
    return os.environ.pop(name, "").strip()


@functools.cache
def state_secret() -> str:
    """Seals the state of calls that ask for input."""
    key, secret = secret_setting("MCP_API_KEY"), secret_setting("MCP_STATE_SECRET")
    if secret and (len(secret) < SHORTEST_SECRET or secret == key):
        raise SettingError(
            f"MCP_STATE_SECRET must have at least {SHORTEST_SECRET} characters and differ from "
            "MCP_API_KEY, which clients know. Make one with: openssl rand -hex 32"
        )
    return secret or secrets.token_hex(SHORTEST_SECRET)


def flag_setting(name: str, *, default: bool) -> bool:
    text = setting(name).lower()
    if text in ("", "true", "false"):
        return text == "true" if text else default
    raise SettingError(f"{name} must be true or false.")


def number_setting(name: str, default: int, allowed: range) -> int:
    text = setting(name) or str(default)
    if text.isdecimal() and len(text) < 20 and int(text) in allowed:
        return int(text)
    raise SettingError(f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}.")


def list_setting(name: str) -> list[str]:
    return setting(name).replace(",", " ").split()


def refuse_oauth_settings() -> None:
    """The owner would believe that tokens are checked, while the key admits whoever has it."""
    for name in sorted(os.environ):
        if name.startswith("MCP_OAUTH_") and setting(name):
            raise SettingError(
                f"{name} is set, but a Python server cannot add oauth. Unset it, or give Server() "
                "a token_verifier and auth in server.py."
            )
