from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from studysite.commands.output import FILE, PATH, note

if TYPE_CHECKING:
    from studysite.studies.models import Study


@click.command("create_study")
@click.argument("study_file", type=FILE)
@click.option("--open", "opens", is_flag=True, help="Wait for its crops, and open it.")
@click.option(
    "--simulate",
    is_flag=True,
    help="Rehearse: make a twin named SLUG-simulated, and fill it with simulated votes.",
)
@click.option("--owner", help="A username. Without one, only admins see the study.")
@click.option(
    "--confirm-design",
    metavar="FINGERPRINT",
    default="",
    help="Open with this design, although `preregister` gave another. That is reported.",
)
def create_study(
    study_file: Path, opens: bool, simulate: bool, owner: str | None, confirm_design: str
) -> None:
    """Create a study from a TOML file.

    It stays a draft unless you add --open, which also prints the participants' link. A draft with
    the same slug takes the file's settings.
    """
    from studysite.core.database import open_database

    open_database()
    from django.contrib.auth.models import User

    from studysite.participation.simulated import simulated_twin
    from studysite.studies import drafts, study_files
    from studysite.studies.pools import describe_left_out
    from studysite.studies.readiness import readiness

    user = User.objects.filter(username=owner).first()
    if owner and not user:
        raise click.ClickException(f"there is no account named {owner}")
    file_settings = study_files.read_study_file(study_file)
    if simulate:
        twin = simulated_twin(file_settings, user)
        note(f"{twin} is full of simulated votes. No person took part.")
        return
    earlier = study_files.draft_for(file_settings)
    study = study_files.create_study(file_settings, user)
    if earlier:
        note(f"The draft {study} now has this file's settings, in place of its own.")
    study = drafts.open_when_ready(study, confirm_design) if opens else study
    for sentence in describe_left_out(study.left_out):
        note(sentence)
    state = readiness(study)
    if state.enlarged:
        note(
            "Photos with a crop so small that it is enlarged, and looks softer:"
            f" {state.enlarged:,}."
        )
    if state.option_counts and study.task.shows_options:
        note(state.describe_options())
    if not study.contact and not file_settings.get("consent"):
        note('The consent page names nobody to contact. Add contact = "NAME, E-MAIL" to the file.')
    note(f"{study} is {'open' if opens else 'a draft'}, with {state.trials:,} photos.")
    if not opens:
        note("To let participants in, run this again with --open, or open it on the site.")
    if opens or study.service.is_platform:  # whose own study is set up with the link beforehand
        _print_links(study)


def _print_links(study: "Study") -> None:
    """Prints the study's link, or each group's on a line of its own."""
    from studysite.core.addresses import site_address
    from studysite.studies.links import links_by_group

    if study.service.uses_invitations:
        note("Make the participants' personal links on the study's page.")
        return
    address = f"{site_address()}/s/{study}/"
    for link in links_by_group(study, address, study.service.link_query).values():
        click.echo(link)


@click.command("extend_study")
@click.argument("slug")
@click.option(
    "--participants",
    type=click.IntRange(1),
    help="New places. Groups share them as they shared the first wave's.",
)
@click.option(
    "--group",
    "groups",
    metavar="NAME=N",
    multiple=True,
    help="New places of one group, like expert=5.",
)
@click.option("--method", "methods", multiple=True, help="A method to add.")
def extend_study(
    slug: str, participants: int | None, groups: Sequence[str], methods: Sequence[str]
) -> None:
    """Add a wave of new people to a full or closed study.

    It has the same link, photos and crops. This waits for its options, and opens it.
    """
    from studysite.core.database import open_database

    open_database()
    from studysite.participation import extending
    from studysite.participation.simulated import simulate_crowd
    from studysite.participation.wave_opening import announcement
    from studysite.studies.study_files import study_named

    study, places = study_named(slug), _places_of_groups(groups)
    if not places and not participants:
        raise click.UsageError("say how many people it needs, with --participants N")
    if places and participants and participants != sum(places.values()):
        raise click.UsageError("the groups' places do not add up to --participants")
    extending.ask_to_extend(
        study, places or extending.shared_out(study, participants or 0), methods
    )
    study = extending.wait_for_wave(study)
    wave = study.waves.defer("roles").get(number=study.wave)
    note(announcement(wave))
    note(extending.meaning_for_tests(wave.follows_a_look))
    if study.simulated:
        simulate_crowd(study)
        note("The wave is full of simulated votes. No person took part.")
    else:
        _print_links(study)


def _places_of_groups(texts: Sequence[str]) -> dict[str, int]:
    places = {}
    for text in texts:
        name, _, count = (part.strip().lower() for part in text.partition("="))
        if not name or not count.isdecimal() or name in places:
            raise click.UsageError("give each group once, like --group expert=5")
        places[name] = int(count)
    return places


@click.command("close_study")
@click.argument("slug")
@click.option("--stop", is_flag=True, help="Also stop those who are under way.")
def close_study(slug: str, stop: bool) -> None:
    """Close a study, which shows its tests.

    Those who are under way can finish and be paid, but their votes do not count.
    """
    from studysite.core.database import open_database

    open_database()
    from studysite.participation import closing
    from studysite.studies import study_files

    note(closing.close_study(study_files.study_named(slug), stop=stop))


@click.command("import_prolific")
@click.argument("slug")
@click.argument("export", type=FILE)
def import_prolific(slug: str, export: Path) -> None:
    """Exclude the submissions that Prolific lists as returned.

    EXPORT is the study's demographic data, as Prolific gives it. Rejected submissions are excluded
    too, and approved ones are marked as paid.
    """
    from studysite.core.database import open_database

    open_database()
    from studysite.participation.submissions import import_submissions
    from studysite.studies.study_files import study_named

    note(import_submissions(study_named(slug), export))


@click.command()
@click.argument("slug")
@click.option("--out", type=PATH, required=True, help="A folder, or a name that ends in .zip.")
@click.option("--images", is_flag=True, help="Also the images that were shown.")
@click.option(
    "--free-text", is_flag=True, help="Also what participants typed, which may name them."
)
def export(slug: str, out: Path, images: bool, free_text: bool) -> None:
    """Write a study's votes, results, figures and methods.

    Where its photos have reference crops, this first waits for the scores of its crops.
    """
    from studysite.core.database import open_database

    open_database()
    from cropping.common.writing import replacing
    from studysite.core.zipping import zipped
    from studysite.results.exports import export_files
    from studysite.results.reports.files import write_files
    from studysite.results.scoring import wait_for_scores
    from studysite.studies.questions import takes_free_text
    from studysite.studies.study_files import study_named

    study = study_named(slug)
    if trouble := wait_for_scores(study):
        note(trouble)
    files = export_files(study, images, free_text=free_text)
    if out.suffix.casefold() == ".zip":
        out.parent.mkdir(parents=True, exist_ok=True)
        with replacing(out) as file:
            file.writelines(zipped(files))
    else:
        write_files(files, out)
    if takes_free_text(study) and not free_text:
        note("What participants typed is withheld, as it may name them. --free-text includes it.")
    held = "" if study.revealed else " Tests are held back until the study is full or closed."
    note(f"Wrote {out}.{held}")
