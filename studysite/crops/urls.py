from django.urls import path

from studysite.crops import import_views, views

urlpatterns = [
    path("sets/<int:pk>/", views.sheet, name="image-set"),
    path("sets/<int:pk>/crop/", views.compute, name="compute-crops"),
    path("sets/<int:pk>/method/", import_views.finished_images, name="import-images"),
    path("sets/dataset/", import_views.dataset, name="import-dataset"),
    path("heat-maps/<int:pk>.png", views.heat_map, name="heat-map"),
    path("methods/", views.methods, name="methods"),
    path("method/<str:name>/", views.method, name="method"),
    path("methods/boxes/", import_views.boxes, name="import-boxes"),
    path("methods/model/", import_views.model, name="import-model"),
    path("methods/weights/", import_views.weights, name="import-weights"),
    path("methods/people/", import_views.people, name="import-people"),
]
