from django.apps import AppConfig


class ResultsConfig(AppConfig):
    name = "studysite.results"

    def ready(self) -> None:
        from studysite.results.erasing import erase_fits
        from studysite.studies.erasure import votes_erased

        votes_erased.connect(erase_fits)
