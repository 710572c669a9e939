from django.urls import include, path

handler400 = "studysite.voting.problems.bad_request"
handler404 = "studysite.voting.problems.not_found"
handler500 = "studysite.voting.problems.server_error"
urlpatterns = [
    path("", include(f"studysite.{app}.urls"))
    for app in ("voting", "upkeep", "results", "studies", "crops", "imagesets", "work", "accounts")
]
