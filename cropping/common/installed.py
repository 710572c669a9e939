"""What this machine has: the extras that are installed, and a system that the site can run on."""

import re
import shlex
import subprocess
import sys
from importlib.metadata import distribution
from importlib.util import find_spec

from cropping.common.errors import InputError

# The packages of each extra in pyproject.toml. Each is imported by its own name.
EXTRAS = {
    "torch": ("timm", "torch", "torchvision"),
    "people": ("timm", "torch", "torchvision", "transformers"),
}


def has_extra(extra: str) -> bool:
    """Whether the extra is installed. Nothing is imported."""
    return all(map(_can_import, EXTRAS[extra]))


def require_extra(extra: str, needer: str) -> None:
    """Raises `InputError` with the line that installs the extra, unless it is installed."""
    if not has_extra(extra):
        raise InputError(how_to_get(extra, needer))


def how_to_get(extra: str, needer: str) -> str:
    """Says that something needs the extra, with the line that installs it for this Python.

    The line names the extra's packages, and not cropstudy, which is not on PyPI. So it works
    whether a checkout, a wheel or a git URL was installed, also once that has moved or gone.
    """
    cropstudy = distribution("cropstudy")
    declared = (line.partition(";")[0].strip() for line in cropstudy.requires or [])
    by_name = {re.split(r"[^\w.-]", requirement)[0]: requirement for requirement in declared}
    packages = " ".join(f'"{by_name.get(name, name)}"' for name in EXTRAS[extra])
    python = (shlex.join if is_posix() else subprocess.list2cmdline)([sys.executable])
    installer = f"{python} -m pip install"
    if (cropstudy.read_text("INSTALLER") or "").strip() == "uv":  # its environments have no pip
        installer = f"uv pip install --python {python}"
    return (
        f"{needer} needs the extra `{extra}` in cropstudy's environment; install it with"
        f" `{installer} {packages}`"
    )


def is_posix() -> bool:
    """Whether this system has POSIX's file locks and processes, which Windows lacks."""
    return sys.platform != "win32" and _can_import("fcntl")


def require_posix(needer: str) -> None:
    """Raises `InputError` on Windows."""
    if not is_posix():
        raise InputError(
            f"{needer} does not run on Windows itself; install cropstudy in WSL, the Windows"
            " Subsystem for Linux, and run it there"
        )


def _can_import(module: str) -> bool:
    try:
        return find_spec(module) is not None
    except ImportError:
        return False
