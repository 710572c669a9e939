"""A hash of a plug-in's code, which is the same wherever that is installed."""

import hashlib
import sys
from functools import cache
from itertools import accumulate
from pathlib import Path
from types import ModuleType


def code_digest(module_name: str) -> str:
    """A hash of the Python files of an imported module's whole package, or empty without any."""
    for name in accumulate(module_name.split("."), "{}.{}".format):
        # A namespace can hold other people's packages, so it counts only for its own modules.
        if getattr(sys.modules.get(name), "__file__", None):
            return _digest(sys.modules[name])
    return ""


@cache  # a process goes on running what it imported, whatever happens to the files
def _digest(module: ModuleType) -> str:
    file = Path(str(module.__file__))
    digest = hashlib.sha256()
    for path in _sources(file.parent) if module.__package__ else [file]:
        if path.is_file():  # not in a ZIP, and no broken link
            code = b"\n".join(path.read_bytes().splitlines())
            digest.update(repr((path.relative_to(file.parent).parts, code)).encode())
    return digest.hexdigest()


def _sources(package: Path) -> list[Path]:
    """The files that can be imported, which editors' backups and checkpoints can't."""
    modules = {
        path.relative_to(package).with_suffix("").parts: path for path in package.rglob("*.py")
    }
    return [modules[parts] for parts in sorted(modules) if all(map(str.isidentifier, parts))]
