from django.urls import path

from studysite.imagesets import views

urlpatterns = [
    path("sets/", views.image_sets, name="image-sets"),
    path("sets/new/", views.create, name="create-image-set"),
    path("sets/<int:pk>/upload/", views.upload, name="upload"),
    path("photos/<int:pk>.jpg", views.thumbnail, name="thumbnail"),
]
