from django.urls import path

from studysite.contents import views

urlpatterns = [
    path("sets/<int:pk>/contents/", views.contents, name="contents"),
    path("sets/<int:pk>/contents/tags/", views.import_tags, name="import-tags"),
    path("sets/<int:pk>/contents/clear/", views.clear_tags, name="clear-tags"),
    path("sets/<int:pk>/contents/people/", views.find_people, name="find-people"),
]
