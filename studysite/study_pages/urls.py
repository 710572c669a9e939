from django.urls import path

from studysite.study_pages import editing, views, waves

urlpatterns = [
    path("", views.studies, name="studies"),
    path("new-study/", editing.edit, name="new-study"),
    path("studies/<slug:slug>/", views.overview, name="study"),
    path("studies/<slug:slug>/edit/", editing.edit, name="edit-study"),
    path("studies/<slug:slug>/act/", views.act, name="act"),
    path("studies/<slug:slug>/extend/", waves.extend, name="extend"),
    path("studies/<slug:slug>/share/", views.share, name="share"),
    path("studies/<slug:slug>/codes/", views.codes, name="codes"),
]
