from django.urls import path

from studysite.results.sending import with_token
from studysite.results.supplement import views

urlpatterns = [
    path("studies/<slug:slug>/supplement/", views.supplement, name="supplement"),
    path("studies/<slug:slug>/report.html", views.report, name="report"),
    path("studies/<slug:slug>/preregistration.md", views.preregistration, name="preregistration"),
    path("studies/<slug:slug>/new-plan/", views.new_preregistration, name="new-preregistration"),
    path("api/studies/<slug:slug>/report.html", with_token(views.report), name="api-report"),
    path(
        "api/studies/<slug:slug>/preregistration.md",
        with_token(views.api_preregistration),
        name="api-preregistration",
    ),
]
