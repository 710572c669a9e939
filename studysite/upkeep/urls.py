from django.urls import path

from studysite.upkeep import views

urlpatterns = [
    path("sets/<int:pk>/rename/", views.rename_set, name="rename-image-set"),
    path("sets/<int:pk>/delete/", views.delete_set, name="delete-image-set"),
    path("sets/<int:pk>/left-out/clear/", views.clear_left_out, name="clear-left-out"),
    path("sets/<int:pk>/photos/<int:number>/remove/", views.remove_photo, name="remove-photo"),
    path("sets/<int:pk>/photos/<int:number>/replace/", views.replace_photo, name="replace-photo"),
    path("method/<str:name>/describe/", views.describe_method, name="describe-method"),
    path("method/<str:name>/change/", views.change_method, name="change-method"),
    path("method/<str:name>/delete/", views.delete_method, name="delete-method"),
    path("studies/<slug:slug>/archive/", views.archive_study, name="archive-study"),
    path("studies/<slug:slug>/delete/", views.delete_study, name="delete-study"),
]
