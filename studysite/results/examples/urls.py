from django.urls import path

from studysite.results.examples import views

urlpatterns = [
    path("studies/<slug:slug>/examples/", views.examples, name="examples"),
    path("studies/<slug:slug>/examples/preview.png", views.preview, name="examples-preview"),
    path("api/studies/<slug:slug>/examples.<slug:kind>", views.download, name="api-examples"),
]
