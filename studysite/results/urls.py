from django.urls import include, path

from studysite.results import downloads, ethics, gallery_views, people_views, updates, views
from studysite.results.dashboard import DETAILS

of_a_study = [
    path("results/", views.dashboard, name="results"),
    *(
        path(f"results/{view}/", views.dashboard, {"view": view}, f"results-{view}")
        for view in DETAILS
    ),
    path("results/exports/", views.exports, name="results-exports"),
    path("pulse/", updates.pulse, name="pulse"),
    path("figures/<slug:name>.<slug:kind>", views.figure, name="figure"),
    path("photos/", gallery_views.photos, name="gallery"),
    path("tastes/", views.tastes, name="tastes"),
    path("participants/", people_views.participants, name="participants"),
    path("participants/<int:number>/", people_views.change_participant, name="participant"),
    path("participants/paid/", people_views.mark_paid, name="mark-paid"),
    path("participants/prolific/", people_views.apply_submissions, name="prolific-export"),
    path("payments.csv", downloads.payments, name="payments"),
    path("links.csv", downloads.links, name="links"),
    path("ethics.html", ethics.ethics_packet, name="ethics"),
]
urlpatterns = [
    path("", include("studysite.results.examples.urls")),
    path("", include("studysite.results.supplement.urls")),
    path("studies/<slug:slug>/", include(of_a_study)),
    path("api/studies/", downloads.api_studies, name="api-studies"),
    path("api/studies/<slug:slug>/<str:name>", downloads.api_file, name="api"),
]
