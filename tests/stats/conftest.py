import json

import pytest

from tests.helpers import command


@pytest.fixture
def analyse(tmp_path):
    def run(table, *options, fails=False, encoding="utf-8"):
        text = table if isinstance(table, str) else table.to_csv(index=False)
        (tmp_path / "votes.csv").write_text(text, encoding)
        command("analyse", tmp_path / "votes.csv", *options, fails=fails)
        result = command("analyse", tmp_path / "votes.csv", "--json", *options, fails=fails)
        return result.stderr if fails else json.loads(result.stdout)

    return run
