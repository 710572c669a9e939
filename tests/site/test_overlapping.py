"""What happens when a deletion, or another draft's refusal, comes in the middle of something."""

import pytest

from cropping.common.errors import InputError
from studysite.crops.models import Method
from studysite.participation import vote_frames
from studysite.participation.closing import close_study
from studysite.participation.models import Vote
from studysite.studies.drafts import ask_to_prepare, open_study
from studysite.studies.models import Study
from studysite.upkeep import clearing
from studysite.upkeep.methods import set_retired
from studysite.upkeep.sets import rename_set
from studysite.upkeep.studies import study_deletion
from tests.helpers import command
from tests.site.actors import Participant, draft, opened, work


@pytest.fixture
def closed(photos):
    study = opened(participants=2)
    for _ in range(2):
        Participant().begin().finish()
    close_study(study)
    return Study.objects.get()


@pytest.mark.one_machine
@pytest.mark.parametrize("name", ["votes.csv", "archive.zip"])
def test_a_download_that_a_deletion_overtakes_breaks_off(admin, closed, monkeypatch, name):
    monkeypatch.setattr(vote_frames, "_MOST_VISITS_AT_ONCE", 1)
    parts = admin.get(f"/api/studies/test/{name}").streaming_content
    next(parts)
    study_deletion(closed).carry_out()
    Vote.objects.all().delete()
    with pytest.raises(InputError, match="has just been deleted"):
        list(parts)


def test_a_deleted_study_is_not_exported_or_brought_back_before_it_is_cleared(closed, tmp_path):
    study_deletion(closed).carry_out()
    assert "no study" in command("export", f"~{closed.pk}", "--out", tmp_path, fails=True).stderr
    with pytest.raises(InputError, match="has just been deleted"):
        close_study(closed)
    clearing.clear_away()
    assert (Study.with_deleted.count(), Vote.objects.count()) == (0, 0)


def test_a_clone_does_not_open_on_part_of_the_photos_of_a_draft_that_was_refused(admin, photos):
    draft(slug="first", methods=["left", "right", "twin"])
    clone = draft(methods=["left", "right"], same_photos_as="first")
    set_retired(Method.objects.get(name="twin"), True)
    rename_set(photos[0], "roads")
    work()
    with pytest.raises(InputError, match="until the draft first"):
        open_study(clone)
    draft(slug="first", methods=["left", "right"])
    ask_to_prepare(clone)
    work()
    open_study(clone)
    assert clone.stimuli.count() == 8
