"""The programs that some tests need. `python -m tests.programs` gets those that are missing.

It installs into .venv where it can, and with apt only if it already runs as root. It never fails:
a test whose program is still missing is skipped, with the line that installs it.
"""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

TOOLS, BROWSERS = Path(sys.prefix) / "tools", Path(sys.prefix) / "browsers"
SECONDS_TO_INSTALL = 600


class Source(NamedTuple):
    """A program's packages in Debian and in conda-forge, and other names that it goes by."""

    debian: str = ""
    conda: str = ""
    other_names: tuple[str, ...] = ()


POPPLER = Source("poppler-utils", "poppler")
FOR_EVERYONE = {
    "chromium": Source("chromium", other_names=("chromium-browser", "google-chrome")),
    "pdflatex": Source("texlive-latex-base texlive-latex-recommended"),
    "caddy": Source("caddy", "caddy"),
    "prlimit": Source("util-linux"),
    **dict.fromkeys(("pdftotext", "pdfinfo", "pdfimages", "pdftoppm"), POPPLER),
}
OTHER_BROWSERS = {
    "firefox-esr": Source("firefox-esr", other_names=("firefox",)),
    "geckodriver": Source(conda="geckodriver"),
    "WebKitWebDriver": Source("webkit2gtk-driver"),
    "Xvfb": Source("xvfb xauth"),
}
SERVERS = {
    **dict.fromkeys(("initdb", "pg_ctl"), Source("postgresql")),
    "redis-server": Source("redis-server"),
    "weed": Source(conda="seaweedfs"),
}
SOURCES = FOR_EVERYONE | OTHER_BROWSERS | SERVERS


def program(name):
    """The program's path. Without it, the test is skipped."""
    import pytest  # CI runs this module before pytest is installed

    return find(name) or pytest.skip(how_to_get(name))


def find(name):
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [os.environ["PATH"], TOOLS / "bin", TOOLS / "usr" / "bin", *debian]
    path = os.pathsep.join(map(str, folders))
    found = [shutil.which(one, path=path) for one in (name, *SOURCES[name].other_names)]
    if name == "chromium":
        found += map(str, sorted(BROWSERS.glob("*/*/*headless?shell"), reverse=True))
    return next(filter(None, found), None)


def how_to_get(name):
    source, lines = SOURCES[name], []
    if source.debian:
        lines.append(f"`sudo apt-get install {source.debian}`")
    if source.conda:
        lines.append(f"`{' '.join(_micromamba([source.conda]))}`")
    return f"{name} is not installed; get it with {' or '.join(lines)}"


def get(names):
    """Tries each way in turn, for the programs that are still missing."""
    for way in (_from_playwright, _from_conda_forge, _from_debian):
        if missing := [name for name in names if not find(name)]:
            way(missing)
    if missing := [name for name in names if not find(name)]:
        print(f"Could not get {', '.join(missing)}. The tests that need them will be skipped.")


def _from_playwright(missing):
    if "chromium" not in missing or not find_spec("playwright"):
        return
    print("Looking for Playwright's Chromium.")
    _run(
        [sys.executable, "-m", "playwright", "install", "--only-shell", "chromium"],
        PLAYWRIGHT_BROWSERS_PATH=str(BROWSERS),
        PLAYWRIGHT_DOWNLOAD_CONNECTION_TIMEOUT="5000",
    )
    # It does not start without some of the system's libraries.
    if (found := find("chromium")) and not _run([found, "--version"]):
        shutil.rmtree(BROWSERS)


def _from_conda_forge(missing):
    packages = sorted({SOURCES[name].conda for name in missing} - {""})
    if packages and shutil.which("micromamba"):
        print(f"Installing {', '.join(packages)} into {TOOLS}.")
        _run(_micromamba(packages))


def _micromamba(packages):
    action = "install" if (TOOLS / "conda-meta").exists() else "create"
    return ["micromamba", action, "-y", "-p", str(TOOLS), "-c", "conda-forge", *packages]


def _from_debian(missing):
    packages = {package for name in missing for package in SOURCES[name].debian.split()}
    if not packages or not shutil.which("apt-get") or os.geteuid() != 0:
        return
    print(f"Installing {', '.join(sorted(packages))} with apt.")
    _run(["apt-get", "update"])
    if "caddy" in packages:  # only unpacked, because installing it starts a server on port 80
        packages.remove("caddy")
        with TemporaryDirectory() as folder:
            _run(["apt-get", "download", "caddy"], folder)
            for package in Path(folder).glob("*.deb"):
                _run(["dpkg", "--extract", package, TOOLS])
    if packages:
        install = ["apt-get", "install", "--yes", "--no-install-recommends", *sorted(packages)]
        _run(install, DEBIAN_FRONTEND="noninteractive")


def _run(command, folder=None, **environment):
    """Whether it succeeded. What it prints goes to .venv/programs.log."""
    with (Path(sys.prefix) / "programs.log").open("a") as log, suppress(subprocess.TimeoutExpired):
        done = subprocess.run(
            command,
            cwd=folder,
            env=os.environ | environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            timeout=SECONDS_TO_INSTALL,
        )
        return not done.returncode
    return False


if __name__ == "__main__":
    get(SOURCES if "--all" in sys.argv else FOR_EVERYONE)
