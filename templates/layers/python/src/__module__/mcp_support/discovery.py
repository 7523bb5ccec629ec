"""Imports the project's modules, which attach themselves to the server. There is no list."""

import pkgutil
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from .base import Server
from .middleware import install_middleware
from .settings import PACKAGE, SettingError


def load_server() -> Server:
    server: Server = import_module(f"{PACKAGE.name}.server").server
    for part in ("middleware", "tools", "resources", "prompts"):
        if find_spec(name := f"{PACKAGE.name}.{part}"):
            import_tree(name)
    install_middleware(server)
    return server


def import_tree(name: str) -> None:
    """Imports a module or, with all that is below it, a package."""
    for folder in getattr(import_module(name), "__path__", ()):
        for child in modules_in(Path(folder)):
            import_tree(f"{name}.{child}")


def modules_in(folder: Path) -> list[str]:
    # pkgutil passes over a subfolder that has no __init__.py, though Python can import it.
    subfolders = {path.name for path in folder.iterdir() if any(path.glob("**/*.py"))}
    names = {module.name for module in pkgutil.iter_modules([str(folder)])} | subfolders
    served = sorted(name for name in names if not name.startswith("_") and "." not in name)
    for name in served:
        if name in subfolders and (folder / f"{name}.py").exists():
            raise SettingError(
                f"Python cannot import both {folder / name} and {name}.py. Rename one."
            )
    return served
