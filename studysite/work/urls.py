from django.urls import path

from studysite.work import views

urlpatterns = [
    path("status/", views.status, name="status"),
    path("status/<int:number>/", views.change_queue, name="change-queue"),
]
