from django.apps import AppConfig


class ResultsConfig(AppConfig):
    name = "studysite.results"

    def ready(self) -> None:
        from studysite.participation.erasure import votes_erased
        from studysite.results.erasing import erase_fits

        votes_erased.connect(erase_fits)
