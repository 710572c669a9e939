"""Every command. They run in this process, so starting one is timed apart."""

import os
import subprocess

from benchmarks.everything.stopwatch import Stopwatch
from studysite.commands.cli import main
from tests.helpers import command
from tests.live.installation import CROPSTUDY

STUDY = "main-simulated"
_CORNERS = "--layout=x1,y1,x2,y2 --units=pixels --frame=upright --size=original --yes"
_UNTIMED = {
    "demo": "it serves until it is stopped",
    "serve": "see benchmarks.votes",
    "worker": "see benchmarks.workers",
    "train": "it needs torch, and takes as long as its epochs",
    "find_people": "it needs torch, and downloads the detector",
}


def _run(watch: Stopwatch, *lines: str) -> None:
    for line in lines:
        with watch.timing(line.removesuffix(_CORNERS).strip()):
            command(*line.split())


def _start(watch: Stopwatch, name: str, line: str, **environment: str) -> None:
    with watch.timing(name):
        arguments = [CROPSTUDY, *line.split()]
        subprocess.run(arguments, env=os.environ | environment, check=True, capture_output=True)


def time_making(watch: Stopwatch, people: int) -> None:
    """Makes a full study in two waves, and an open one without votes."""
    _start(watch, "start: a new installation", "migrate")
    _run(
        watch,
        "import_images photos --name=many",
        f"import_boxes mine.csv --name=mine {_CORNERS}",
        "import_model model.onnx --name=model --layout=x1,y1,x2,y2 --units=fractions --yes",
        f"import_references many references.csv {_CORNERS}",
        "import_tags tags.csv --set=many",
        "import_people people.csv",
        "create_study main.toml --simulate",
    )
    with watch.timing("extend_study, with a recipe"):
        recipe = "--method=mean:aesthetic=2:composition"
        command("extend_study", STUDY, f"--participants={people // 2}", recipe)
    _run(watch, "create_study live.toml", "preregister live", "create_study live.toml --open")
    _run(watch, "evaluate many --method=mine --method=model --method=center")
    _run(watch, f"export {STUDY} --out=first.zip")  # it waits for the crops' scores


def time_starting(watch: Stopwatch) -> None:
    _start(watch, "start: --help", "--help")
    _start(watch, "start: a command of the site", "show_method mine")
    _start(watch, "start: analyse", "analyse first.zip")


def time_reading(watch: Stopwatch, photos: int, people: int) -> None:
    with watch.timing("plan"):
        command("plan", f"--participants={people}", f"--images={photos}", "--methods=4")
    _run(
        watch,
        f"export {STUDY} --out=export.zip",
        f"export {STUDY} --out=export --images",
        f"export_examples {STUDY} --out=examples",
        f"export_report {STUDY} --out=report.html",
        f"export_dataset {STUDY} --out=collected",
        "analyse export.zip",
        "analyse export.zip --by=group --out=analysed",
        "methods",
        "crop photos",
        "score references.csv --images=photos",
        "evaluate dataset --method=acs --method=center",
        "queue",
        "backup backup.zip",
    )
    _start(watch, "restore backup.zip", "restore backup.zip", CROPSTUDY_DATA="restored")


def time_correcting(watch: Stopwatch) -> None:
    _run(
        watch,
        "import_dataset dataset --name=published",
        "import_crops finished --name=finished --set=many",
        "import_weights weights.safetensors --name=weights",
        "import_prolific live prolific.csv",
        "show_method mine",
        "rename_method finished renamed",
        "retire_method renamed",
        "delete_method renamed --yes",
        "rename_set published other",
        "clear_left_out other --yes",
        "delete_set other --yes",
        "clear_tags --set=many --yes",
        "unlock_account ada",
        "close_study live --stop",
        "archive_study live",
        "delete_study live --yes",
        f"close_study {STUDY}",
        f"delete_study {STUDY} --yes",
        "remove_photos many 0.jpg --yes",
    )
    command(
        "import_boxes", "people.csv", "--name=mine", "--afresh", "--skip-faulty", *_CORNERS.split()
    )
    _run(watch, "revert_method mine 1")


def note_untimed(watch: Stopwatch) -> None:
    """Notes why a command is not timed, and fails for one that has no reason."""
    timed = {name.split()[0].rstrip(",") for name in watch.timings}
    watch.untimed |= {name: _UNTIMED[name] for name in main.commands if name not in timed}
