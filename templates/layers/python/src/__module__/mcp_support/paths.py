"""Where assets and data are, wherever the server runs."""

import functools
import os
import tempfile
from pathlib import Path
from urllib.parse import quote

from .settings import (
    DEPLOYMENT,
    IN_WHEEL,
    MANIFEST,
    PROJECT_ROOT,
    SettingError,
    is_verifying,
    read_manifest,
)
from .skill import read_skill


def asset_path(first: str, *rest: str) -> Path:
    """A path in the project, such as "migrations/001.sql", that is listed under "assets"."""
    name = Path(first, *rest)
    wanted = joined(PROJECT_ROOT, name)
    for asset in read_manifest().assets:
        if wanted.is_relative_to(joined(PROJECT_ROOT, asset)):
            for root in (PROJECT_ROOT, IN_WHEEL):
                if joined(root, asset).exists():
                    return joined(root, name)
            raise SettingError(f'{asset} is missing, though {MANIFEST} lists it in "assets".')
    # It fails in the project's own tests, rather than once it has been shipped without the file.
    raise SettingError(f'{name} is no asset. List it under "assets" in {MANIFEST}.')


def data_path(*parts: str) -> Path:
    """A path in the server's data folder. The folder exists, and no update replaces it."""
    folder = data_folder()
    path = joined(folder, *parts)
    if not path.is_relative_to(folder):
        raise ValueError(f"{Path(*parts)} leads out of the data folder.")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        problem = f"Cannot create the data folder {folder} ({error.strerror})."
        raise SettingError(f"{problem} Name another in MCP_DATA_DIR.") from error
    return path


def data_folder() -> Path:
    named = os.environ.get("MCP_DATA_DIR")
    # A deployment is verified in a copy of its folder. Any other folder holds the live data.
    if DEPLOYMENT and not named:
        return DEPLOYMENT / "data"
    if is_verifying():
        return Path(scratch_folder().name)
    if named:
        # Agents start a server in any folder, so a relative path begins at the project.
        return joined(DEPLOYMENT or PROJECT_ROOT, os.path.expanduser(named))
    return user_folder()


@functools.cache
def user_folder() -> Path:
    from platformdirs import user_data_path

    return user_data_path("mcp-servers", appauthor=False) / quote(read_skill().name, safe="")


def joined(folder: Path, *parts: str | Path) -> Path:
    return Path(os.path.normpath(folder.joinpath(*parts)))


@functools.cache
def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
