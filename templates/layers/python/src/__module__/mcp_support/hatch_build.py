"""The build hook that puts mcp-server.json and its assets into the wheel and the sdist.

Hatchling runs this file on its own, so it cannot import its neighbours.
"""

import json
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MANIFEST = "mcp-server.json"
CLUTTER = {"__pycache__", "node_modules", ".git", ".venv", ".DS_Store"}
PRIVATE_FOLDER = re.compile(r"secrets|\.(env|secrets?|keys?|ssh|aws|gnupg|kube|docker)", re.I)
PRIVATE_FILE = re.compile(
    r"\.env(rc|[._-].*)?|.*\.(env|key|p8|p12|pfx|jks|keystore|ppk)|id_(rsa|dsa|ecdsa|ed25519)"
    r"|\.(dev\.vars|npmrc|yarnrc.*|pypirc|netrc|git-credentials|pgpass|mcp\.json)"
    r"|\.?(.*[._-])?(credentials?|secrets?|token|keys?|service[_-]?account)"
    r"(\.(json|ya?ml|toml|txt|pickle))?|client_secret.*\.json",
    re.I,
)
PRIVATE_KEY = re.compile(rb"-----BEGIN [A-Z ]*PRIVATE KEY-----")
LARGEST_KEY_FILE = 32_768
ENV_LINE = re.compile(r"""^[ \t]*(?:export +)?(\w+)[ \t]*=[ \t]*["']?([^\s"']*)""", re.MULTILINE)
SECRET_NAME = re.compile(r"(.*_)?(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?)", re.I)
URL_PASSWORD = re.compile(r"://[^/@:]*:([^/@]+)@")
# A shorter value could be in a file by chance.
SHORTEST_SECRET = 12


class AssetsHook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root).resolve()
        # An editable install reads them from the project.
        if version == "editable" or not (root / MANIFEST).exists():
            return
        manifest = json.loads((root / MANIFEST).read_bytes())
        package = Path(self.config["path"]).parents[1].name
        prefix = f"{package}/_project/" if self.target_name == "wheel" else ""

        env_file = root / ".env"
        env_text = env_file.read_text("utf-8-sig", "replace") if env_file.is_file() else ""
        settings = dict(ENV_LINE.findall(env_text))
        self.data = (root / (settings.get("MCP_DATA_DIR") or ".data")).resolve()
        # The wheel that is handed out is built from the sdist. Any other is for this machine.
        secrets = dict(secrets_in(manifest, settings)) if self.target_name == "sdist" else {}

        self.scratch = tempfile.TemporaryDirectory()
        public = Path(self.scratch.name, MANIFEST)
        public.write_text(json.dumps(without_secrets(manifest), indent=2) + "\n")
        public.chmod(0o644)
        include = build_data["force_include"]
        for asset in manifest.get("assets", []):
            for file in self.files_in(Path(os.path.normpath(root / asset)), root):
                for name, value in secrets.items():
                    if value.encode() in file.read_bytes():
                        raise ValueError(f"The asset {file} holds the value of {name}.")
                include[str(file)] = prefix + file.relative_to(root).as_posix()
        include.pop(str(root / MANIFEST), None)
        include[str(public)] = prefix + MANIFEST

    def files_in(self, path: Path, root: Path) -> Iterator[Path]:
        if not path.exists():
            raise ValueError(f'{path} is missing, though {MANIFEST} lists it in "assets".')
        if not path.resolve().is_relative_to(root):
            raise ValueError(f"The asset {path} leads outside the project. Copy it in.")
        if self.data != root and path.resolve().is_relative_to(self.data):
            self.app.display_warning(f"Left out {path.relative_to(root)}, which is local data.")
        elif is_private(path) or is_private(path.resolve()):
            self.app.display_warning(f"Left out {path.relative_to(root)}, which looks private.")
        elif path.is_file():
            yield path
        elif path.is_dir() and not path.parent.resolve().is_relative_to(path.resolve()):
            for child in sorted(path.iterdir()):
                if child.name not in CLUTTER:
                    yield from self.files_in(child, root)


def is_private(path: Path) -> bool:
    """Settings and keys, by name or by content."""
    if not path.is_file():
        return bool(PRIVATE_FOLDER.fullmatch(path.name))
    if path.suffix in (".example", ".sample", ".template"):
        return False
    is_small = path.stat().st_size <= LARGEST_KEY_FILE
    return bool(
        PRIVATE_FILE.fullmatch(path.name) or is_small and PRIVATE_KEY.search(path.read_bytes())
    )


def secrets_in(manifest: dict[str, Any], settings: dict[str, str]) -> Iterator[tuple[str, str]]:
    """Those that are declared, and those that a name or a URL's password gives away."""
    variables = manifest.get("variables", {})
    for name in {*variables, *settings}:
        declared = variables.get(name, {}).get("secret")
        value = settings.get(name) or os.environ.get(name, "")
        if not declared and not SECRET_NAME.fullmatch(name):
            value = "".join(URL_PASSWORD.findall(value))
        if declared is not False and len(value) >= SHORTEST_SECRET:
            yield name, value


def without_secrets(manifest: dict[str, Any]) -> dict[str, Any]:
    for variable in manifest.get("variables", {}).values():
        if variable.get("secret"):
            variable.pop("default", None)
    return manifest
