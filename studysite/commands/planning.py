"""The planner's command. It needs no database, and imports NumPy only when it runs."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from studysite.commands.output import PATH, as_json, print_json

_GROUP = re.compile(r"\s*([\w-]+)\s*=\s*0*([1-9][0-9]{0,8})\s*")
_TASK_OF_OPTION = {
    "best_and_worst": "choose",
    "no_preference": "choose",
    "scale_points": "rate",
    "one_at_a_time": "rate",
}


def _groups(_: click.Context, __: click.Parameter, text: str) -> tuple[tuple[str, int], ...]:
    """Each group's name and places, from a text like `expert=10,novice=30`."""
    groups: dict[str, int] = {}
    for part in filter(None, text.split(",")):
        if not (group := _GROUP.fullmatch(part)) or group[1] in groups:
            raise click.BadParameter("give each group once, like expert=10,novice=30")
        groups[group[1]] = int(group[2])
    return tuple(groups.items())


@click.command()
@click.option("--task", type=click.Choice(["choose", "rank", "rate", "draw"]), default="choose")
@click.option("--participants", type=int, help="Give this, or --groups.")
@click.option("--groups", default="", callback=_groups, help="Like expert=10,novice=30.")
@click.option("--images", type=int, required=True, help="Photos in the study.")
@click.option("--shapes", type=click.IntRange(1), default=1, help="At which each photo is cropped.")
@click.option("--methods", type=int, required=True)
@click.option(
    "--gap",
    type=float,
    help="One method's lead over each other: in the part of choices that it gets (default 0.1),"
    " in mean rank (0.3), in mean rating (a twentieth of the scale) or in mean IoU (0.03).",
)
@click.option(
    "--photos-per-visit",
    type=click.IntRange(1),
    help="Visits rotate through the photos. Default: each photo once.",
)
@click.option(
    "--shared-photos", type=click.IntRange(0), default=0, help="Of them, those that everyone sees."
)
@click.option("--options-per-trial", type=click.IntRange(2), help="Default: all methods.")
@click.option("--best-and-worst", is_flag=True)
@click.option("--no-preference", is_flag=True, help="A choice may be answered with none.")
@click.option(
    "--scale-points", type=click.IntRange(2, 11), default=5, help="Of ratings. Default: 5."
)
@click.option("--one-at-a-time", is_flag=True, help="Each crop is rated on a screen of its own.")
@click.option(
    "--primary", "has_primary", is_flag=True, help="Test only the leader against each other method."
)
@click.option(
    "--look", "looks", type=int, multiple=True, help="An early look at this many participants."
)
@click.option("--practice-trials", type=click.IntRange(0), default=0)
@click.option("--checks", type=click.IntRange(0), default=0, help="Attention checks a visit.")
@click.option("--repeats", type=click.IntRange(0), default=0, help="Repeated trials a visit.")
@click.option("--questions", type=click.IntRange(0), default=0, help="With answers to pick.")
@click.option("--text-questions", type=click.IntRange(0), default=0)
@click.option("--hourly-rate", type=click.FloatRange(0), default=12.0)
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    help="For one screen. The plan says what it assumes without this.",
)
@click.option("--pilot", type=PATH, help="Answers to the same task, to take the values below from.")
@click.option(
    "--person-sd", type=click.FloatRange(0, 10), help="Of tastes, in log-odds. Default: 0.3."
)
@click.option("--photo-sd", type=click.FloatRange(0, 10), help="Default: 0.8.")
@click.option(
    "--merged", type=click.FloatRange(0, 1), help="Photos on which two crops merge. Default: 0.35."
)
@click.option(
    "--undecided", type=click.FloatRange(0, 0.95), help="Choices with no preference. Default: 0.1."
)
@as_json
def plan(
    gap: float | None,
    hourly_rate: float,
    seconds: float | None,
    pilot: Path | None,
    person_sd: float | None,
    photo_sd: float | None,
    merged: float | None,
    undecided: float | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Say what a design can find, and what it costs."""
    from studysite.stats.power import planner
    from studysite.stats.power.simulation import Design, Tastes

    _check_options_fit(settings["task"])
    if settings["participants"] is None:
        if not settings["groups"]:
            raise click.UsageError("give --participants or --groups")
        settings["participants"] = sum(places for _, places in settings["groups"])
    design, tastes = Design(**settings), Tastes()
    if pilot:
        from studysite.stats.exports.pooling import read_studies
        from studysite.stats.power.pilot import tastes_of

        tastes = tastes_of(read_studies([pilot])[0], design.simulated_task)
    overrides: dict[str, Any] = {
        "by_person": person_sd,
        "by_photo": photo_sd,
        "merged": merged,
        "undecided": undecided,
    }
    tastes = replace(
        tastes, **{key: value for key, value in overrides.items() if value is not None}
    )
    forecast = planner.plan(design, gap, tastes, hourly_rate, seconds)
    if as_json:
        print_json(forecast.as_json())
    else:
        click.echo("\n".join(forecast.sentences()))


def _check_options_fit(task: str) -> None:
    """Refuses an option of another task, which would change nothing."""
    source_of = click.get_current_context().get_parameter_source
    for name, its_task in _TASK_OF_OPTION.items():
        if its_task != task and source_of(name) is not click.core.ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name.replace('_', '-')} is for --task {its_task}")
