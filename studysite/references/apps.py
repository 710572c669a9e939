from django.apps import AppConfig


class ReferencesConfig(AppConfig):
    name = "studysite.references"

    def ready(self) -> None:
        from studysite.participation.places import place_settled
        from studysite.references.from_studies import follow_place

        place_settled.connect(follow_place)
