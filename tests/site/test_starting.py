import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.one_machine

STARTING = """
import sys
import studysite.commands.cli
print("numpy" in sys.modules)
from studysite.core.database import start_django
start_django()
from studysite.work.jobs import jobs
jobs()
print(*sys.modules)
"""
SLOW = {"jwt", "matplotlib", "scipy.optimize", "scipy.sparse", "scipy.special", "scipy.stats"}


def test_a_command_starts_without_the_libraries_that_few_need(tmp_path):
    environment = os.environ | {"CROPSTUDY_DATA": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", STARTING], env=environment, text=True)
    help_needs_numpy, *loaded = output.split()
    assert help_needs_numpy == "False"
    assert "studysite.results.tasks" in loaded
    assert not SLOW & set(loaded)
