"""The planner's command. It needs no database, and imports NumPy only when it runs."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from studysite.commands.output import PATH, as_json, print_json


@click.command()
@click.option("--participants", type=int, required=True)
@click.option("--images", type=int, required=True, help="Photos in the study.")
@click.option("--methods", type=int, required=True)
@click.option(
    "--gap",
    type=float,
    default=0.1,
    help="By how much more often one method is picked than each other.",
)
@click.option(
    "--photos-per-visit",
    type=click.IntRange(1),
    help="Visits rotate through the photos. Default: all.",
)
@click.option(
    "--shared-photos", type=click.IntRange(0), default=0, help="Of them, those that everyone sees."
)
@click.option("--options-per-trial", type=click.IntRange(2), help="Default: all methods.")
@click.option("--best-and-worst", is_flag=True)
@click.option(
    "--primary", "has_primary", is_flag=True, help="Test only the leader against each other method."
)
@click.option(
    "--look", "looks", type=int, multiple=True, help="An early look at this many participants."
)
@click.option("--practice-trials", type=click.IntRange(0), default=0)
@click.option("--checks", type=click.IntRange(0), default=0, help="Attention checks a visit.")
@click.option("--repeats", type=click.IntRange(0), default=0, help="Repeated trials a visit.")
@click.option("--hourly-rate", type=click.FloatRange(0), default=12.0)
@click.option(
    "--seconds",
    type=click.FloatRange(0, min_open=True),
    help="For a trial. Default: 2, and 1 an option.",
)
@click.option("--pilot", type=PATH, help="Votes to take the three values below from.")
@click.option(
    "--person-sd", type=click.FloatRange(0, 10), help="Of tastes, in log-odds. Default: 0.3."
)
@click.option("--photo-sd", type=click.FloatRange(0, 10), help="Default: 0.8.")
@click.option(
    "--merged", type=click.FloatRange(0, 1), help="Photos on which two crops merge. Default: 0.35."
)
@as_json
def plan(
    gap: float,
    hourly_rate: float,
    seconds: float | None,
    pilot: Path | None,
    person_sd: float | None,
    photo_sd: float | None,
    merged: float | None,
    as_json: bool,
    **design: Any,
) -> None:
    """Say what a design can find, and what it costs."""
    from studysite.stats.power import planner
    from studysite.stats.power.simulation import Design, Tastes

    tastes = Tastes()
    if pilot:
        from studysite.stats.exports.pooling import read_studies
        from studysite.stats.power.pilot import tastes_of

        tastes = tastes_of(read_studies([pilot])[0])
    overrides: dict[str, Any] = {"by_person": person_sd, "by_photo": photo_sd, "merged": merged}
    tastes = replace(
        tastes, **{key: value for key, value in overrides.items() if value is not None}
    )
    forecast = planner.plan(Design(**design), gap, tastes, hourly_rate, seconds)
    if as_json:
        print_json(asdict(forecast))
    else:
        click.echo("\n".join(forecast.sentences()))
