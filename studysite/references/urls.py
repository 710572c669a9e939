from django.urls import path

from studysite.references import views

urlpatterns = [
    path("sets/<int:pk>/references/", views.references, name="references"),
    path("sets/<int:pk>/evaluate/", views.references, name="evaluate"),
]
