"""The methods paragraph: what was really done, from the study's own settings and counts."""

from collections.abc import Iterator

from studysite.participation.standings import Standing
from studysite.participation.wave_opening import announcement
from studysite.results.methods_paragraph.contents import contents
from studysite.results.methods_paragraph.design import materials, procedure, questions
from studysite.results.methods_paragraph.inference import inference
from studysite.results.methods_paragraph.metrics import metrics
from studysite.results.methods_paragraph.sample import exclusion_rules, participants, waves
from studysite.stats.estimation.analysis import Analysis
from studysite.stats.estimation.verdict import head_to_head
from studysite.studies.models import Study
from studysite.studies.models.study import CLOSED

__all__ = ["exclusion_rules", "materials", "methods_text", "paragraphs", "procedure"]


def methods_text(study: Study, analysis: Analysis, people: dict[int, Standing]) -> str:
    """The text of `methods.md`, from the design to the result and the methods' cards."""
    parts = [f"# Methods: {study.title}"]
    if study.simulated:
        parts.append("**These votes are simulated. No person took part.**")
    if study.state != CLOSED and not study.revealed:
        parts.append("The study was still open when this was written.")
    parts += [
        *paragraphs(study, analysis, people),
        " ".join(_reported_events(study)),
        f"## Result\n\n{analysis.overall.verdict}",
        "\n".join(_planned(analysis)),
        *(split.verdict for split in analysis.splits.values()),
        "## Instructions\n\n"
        + "\n".join(f"> {line}".rstrip() for line in study.instructions.splitlines()),
        "## The methods",
        *(
            f"{method.card.to_markdown(3)}\nName in the votes: `{method.name}`. Version:"
            f" `{method.digest}`."
            for method in study.methods
        ),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def paragraphs(
    study: Study, analysis: Analysis, people: dict[int, Standing], when: str = "on %Y-%m-%d"
) -> list[str]:
    """What was shown, asked, collected and tested. `when` is the format of a date."""
    subjects = (
        materials(study),
        procedure(study),
        questions(study),
        participants(study, analysis, people),
        waves(study, people, when),
        inference(study, analysis),
        metrics(analysis),
        contents(analysis),
    )
    return list(filter(None, map(" ".join, subjects)))


def _reported_events(study: Study) -> list[str]:
    """What its log has to report, but for the waves' openings, which `waves` tells in full."""
    openings = [announcement(wave) for wave in study.waves.filter(number__gt=1).defer("roles")]
    texts = study.events.filter(reported=True).values_list("text", flat=True)
    return [text for text in texts if text not in openings]


def _planned(analysis: Analysis) -> Iterator[str]:
    """A list item for each planned comparison, under the stage that it was tested in."""
    by_stage = {f"{stage.title}: ": stage.planned for stage in analysis.stages}
    for prefix, pairs in (by_stage or {"": analysis.planned}).items():
        for pair in pairs:
            yield f"- {prefix}{head_to_head(pair, analysis.rules.titles)}"
