"""references.csv: a row for each reference crop of a study's trial photos, at its shapes."""

from collections import defaultdict

from cropping.tables.reading import CORNERS
from studysite.crops.shapes import are_alike
from studysite.imagesets.models import Reference
from studysite.results.reports.spreadsheets import csv_text
from studysite.stats.tables.table import FREE
from studysite.studies.models import Study
from studysite.studies.models.options import TRIAL

_HEADER = ("study", "image", "aspect", *CORNERS, "source", "simulated")


def references_csv(study: Study) -> str:
    """The sheet's text, which is empty if the study's photos have no references."""
    set_names = {
        source.image_set_id: source.set_name
        for source in study.source_set.select_related("image_set")
    }
    stimuli = study.opened_stimuli.filter(role=TRIAL)
    references = Reference.objects.filter(
        image_set__in=set_names, photo__in=stimuli.values("photo")
    )
    of_photo = defaultdict(list)
    for reference in references.select_related("source").order_by("image_set", "aspect"):
        of_photo[reference.photo_id].append(reference)
    if not of_photo:
        return ""
    rows = []
    for name, aspect, photo, dataset in sorted(
        set(stimuli.values_list("name", "aspect", "photo", "dataset"))
    ):
        fitting = [each for each in of_photo[photo] if are_alike(each.aspect, aspect)]
        # A photo can be in two of the sets. The one that it was drawn from comes first.
        of_its_set = [each for each in fitting if set_names[each.image_set_id] == dataset]
        for reference in (of_its_set or fitting)[:1]:
            origin = reference.source.words, reference.source.simulated
            rows += [(study.slug, name, aspect or FREE, *box, *origin) for box in reference.boxes]
    return csv_text([_HEADER, *rows]) if rows else ""
