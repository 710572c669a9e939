from django.apps import AppConfig


class ParticipationConfig(AppConfig):
    name = "studysite.participation"
    label = "voting"  # as released databases and backups name its migrations

    def ready(self) -> None:
        from studysite.participation.ballots import visit_completed
        from studysite.participation.credits import owe_credit

        visit_completed.connect(owe_credit)
