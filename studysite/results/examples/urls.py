from django.urls import path

from studysite.results import gallery_views

urlpatterns = [path("studies/<slug:slug>/examples/", gallery_views.photos, name="examples")]
