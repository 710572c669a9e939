"""The commands and the code in the manual."""

import re
import shlex
import subprocess
import sys

import pytest

from tests.helpers import DEMO, ROOT
from tests.library import layouts
from tests.live.installation import CROPSTUDY

pytestmark = pytest.mark.one_machine
NEEDS_NO_SHELL = re.compile(r"""cropstudy [^<>|&;$*?~`#]*""")


def run_shell_block(site, block):
    lines = block.replace("\\\n", " ").splitlines()
    if all(map(NEEDS_NO_SHELL.fullmatch, lines)):
        for line in lines:
            site.run(*shlex.split(line)[1:], input="y\n")
    else:
        run_block(site, ["bash", "-ec"], block)


def run_block(site, runner, block):
    done = subprocess.run(
        [*runner, block],
        cwd=site.folder,
        env=site.environment,
        input="y\n",
        capture_output=True,
        text=True,
    )
    assert not done.returncode, f"{block}\n{done.stderr}"


@pytest.mark.usefixtures("teachers")
def test_the_commands_in_the_docs_run(site):
    """Every `sh` and `python` block, in the manual's order. A first line `# name` makes a file."""
    (site.folder / "photos").symlink_to(DEMO)
    (site.folder / "photo.jpg").symlink_to(DEMO / "close-ups/cat.jpg")
    layouts.own(site.folder / "my-dataset", 12)
    site.environment["PATH"] = f"{CROPSTUDY.parent}:{site.environment['PATH']}"
    pages = re.findall(r"(?m)^\| \[.*?\]\((docs/[\w-]+\.md)", (ROOT / "README.md").read_text())
    assert set(pages) == {f"docs/{page.name}" for page in (ROOT / "docs").glob("*.md")}
    ran = 0
    for page in pages:
        for kind, block in re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / page).read_text()):
            if named := re.match(r"# ([\w-]+\.(?:toml|csv))\n", block):
                (site.folder / named[1]).write_text(block)
            elif kind == "sh":
                run_shell_block(site, block)
                ran += 1
            elif kind == "python":
                run_block(site, [sys.executable, "-c"], block)
                ran += 1
    assert ran >= 10
