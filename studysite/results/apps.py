from django.apps import AppConfig
from django.db.models.signals import post_save


class ResultsConfig(AppConfig):
    name = "studysite.results"

    def ready(self) -> None:
        from studysite.imagesets.references import references_stored
        from studysite.participation.erasure import votes_erased
        from studysite.results.erasing import erase_fits
        from studysite.results.scoring import score_new_wave, score_studies_of_set
        from studysite.results.snapshots import erase_snapshots
        from studysite.results.supplement.registering import departure, register
        from studysite.studies.models import Wave
        from studysite.studies.preparing import about_to_open

        about_to_open.connect(departure)
        about_to_open.connect(register)
        post_save.connect(score_new_wave, Wave)
        references_stored.connect(score_studies_of_set)
        votes_erased.connect(erase_fits)
        votes_erased.connect(erase_snapshots)
