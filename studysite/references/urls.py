from django.urls import path

from studysite.references import evaluation_views, views

urlpatterns = [
    path("sets/<int:pk>/references/", views.references, name="references"),
    path("sets/<int:pk>/references/file/", views.from_file, name="references-from-file"),
    path("sets/<int:pk>/references/study/", views.from_study, name="references-from-study"),
    path("sets/<int:pk>/references/clear/", views.clear, name="clear-references"),
    path("sets/<int:pk>/evaluate/", evaluation_views.evaluate, name="evaluate"),
    path("sets/<int:pk>/evaluation.<str:kind>", evaluation_views.download, name="evaluation-file"),
]
