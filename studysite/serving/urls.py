from django.urls import URLPattern, URLResolver, include, path

from studysite.serving.health import health

handler400 = "studysite.participation.problems.bad_request"
handler404 = "studysite.participation.problems.not_found"
handler500 = "studysite.participation.problems.server_error"
urlpatterns: list[URLPattern | URLResolver] = [
    path("", include(f"studysite.{app}.urls"))
    for app in (
        "participation",
        "upkeep",
        "references",
        "results",
        "study_pages",
        "contents",
        "crops",
        "imagesets",
        "work",
        "accounts",
    )
]
urlpatterns.append(path("health/", health, name="health"))
