"""Stands in for Windows, which no test has: a Python from which POSIX's parts are taken away."""

import json
import os
import subprocess
import sys

from tests.helpers import DEMO, ROOT, command

CAT = DEMO / "close-ups" / "cat.jpg"
EXPORT = ROOT / "tests/live/fixtures/export-format-1.zip"
MODEL = ROOT / "tests/site/model_cases/format-1.safetensors"
RUN_COMMANDS = """
import json, os, signal, socket, sys

sys.modules.update(dict.fromkeys("fcntl grp pty pwd resource syslog termios tty".split()))
taken = {
    os: "fork register_at_fork nice sched_getaffinity setsid killpg getuid geteuid getgid"
    " sysconf chown mkfifo statvfs O_DIRECTORY O_NOFOLLOW O_NONBLOCK",
    signal: "SIGKILL SIGHUP SIGALRM SIGCHLD SIGPIPE SIGUSR1 alarm setitimer",
    socket: "AF_UNIX",
}
for module, names in taken.items():
    for name in names.split():
        vars(module).pop(name, None)

from click.testing import CliRunner
from studysite.commands.cli import main

results = [CliRunner().invoke(main, one, catch_exceptions=False) for one in json.load(sys.stdin)]
json.dump([(result.exit_code, result.output) for result in results], sys.stdout)
"""


def test_crop_and_analyse_need_no_posix_and_the_site_says_to_use_wsl(tmp_path):
    working = [["--help"], ["crop", CAT, "--out", tmp_path / "crops"], ["analyse", EXPORT]]
    refused = [["serve"], ["demo"], ["worker"], ["crop", CAT, "--method", MODEL]]
    done = subprocess.run(
        [sys.executable, "-c", RUN_COMMANDS],
        input=json.dumps([*working, *refused], default=str),
        env=os.environ | {"CROPSTUDY_DATA": str(tmp_path / "data")},
        capture_output=True,
        text=True,
    )
    assert not done.returncode, done.stderr
    results = json.loads(done.stdout)
    assert [path.name for path in tmp_path.rglob("*")] == ["crops", "cat.acs.jpg"]
    assert results[: len(working)] == [[0, command(*each).output] for each in working]
    for status, message in results[len(working) :]:
        assert status == 1
        assert "does not run on Windows itself; install cropstudy in WSL" in message
