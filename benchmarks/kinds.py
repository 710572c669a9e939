"""Each task at three shapes with two groups, small and ten times as large: from draft to wave 2."""

import time

from benchmarks.common import installation, measured, row
from tests.helpers import photo_folder

STUDY = """
task = "{task}"
aspects = ["free", "1:1", "16:9"]
groups = {{ expert = {experts}, novice = {novices} }}
photos_per_visit = 30
"""
CROWD = """
from studysite.participation.simulated import simulate_crowd
from studysite.studies.models import Study
Study.objects.update(simulated=True)
simulate_crowd(Study.objects.get())
"""
PAGES = ("results/", "results/?by=group", "photos/")


def time_study(task: str, photos: int, people: int) -> None:
    with installation() as site:
        site.run("import_images", photo_folder(site.folder / "photos", photos), "--name=many")
        study = STUDY.format(task=task, experts=people // 4, novices=people - people // 4)
        (site.folder / "test.toml").write_text(study)

        def command(line: str) -> str:
            return f"{measured(*line.split(), site=site)[0]:.1f} s"

        opening = command("create_study test.toml --open")
        site.shell(CROWD)
        exports = [
            command("export test --out export.zip"),
            command("analyse export.zip"),
            command("export_dataset test --out dataset"),
            command("extend_study test --participants 20 --method center"),
        ]
        admin, pages = site.serve("--processes=1").admin(), []
        for page in PAGES:
            started = time.perf_counter()
            admin.get(f"/studies/test/{page}").raise_for_status()
            pages.append(f"{time.perf_counter() - started:.2f} s")
        row(task, f"{people} x 30, of {photos} photos", opening, *exports, *pages)


if __name__ == "__main__":
    row("task", "people", "open", "export", "analyse", "export_dataset", "extend_study", *PAGES)
    for task in ("choose", "rank", "rate", "draw"):
        for photos, people in ((30, 40), (300, 400)):
            time_study(task, photos, people)
