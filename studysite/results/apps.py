from django.apps import AppConfig


class ResultsConfig(AppConfig):
    name = "studysite.results"

    def ready(self) -> None:
        from studysite.participation.erasure import votes_erased
        from studysite.results.erasing import erase_fits
        from studysite.results.snapshots import erase_snapshots

        votes_erased.connect(erase_fits)
        votes_erased.connect(erase_snapshots)
