"""What `bisect` asks of an interpreter. None of it imports a framework."""

import importlib.util
import os
import site
from importlib import metadata
from pathlib import Path


def site_folders() -> list[str]:
    """Where its packages are installed, in the order in which it looks."""
    personal = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [folder for folder in (*personal, *site.getsitepackages()) if os.path.isdir(folder)]


def distributions_of(modules: list[str]) -> list[str]:
    """Those behind these modules that came from an index, and not from a folder or a URL."""
    owners = metadata.packages_distributions()
    names = {name for module in modules for name in owners.get(module, ())}
    return sorted(name for name in names if not metadata.distribution(name).read_text("direct_url.json"))


def version_file(module: str) -> str:
    """The text of a package's version.py, where torch and torch_xla note their commits."""
    spec = importlib.util.find_spec(module)
    path = Path(spec.origin).with_name("version.py") if spec and spec.origin else None
    return path.read_text() if path and path.is_file() else ""
