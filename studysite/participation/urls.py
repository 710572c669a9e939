from django.urls import path, re_path

from studysite.participation import door, exits, preview, views

_VISIT = r"^s/(?P<slug>[-\w]+)/(?P<token>[0-9a-f]{32})/"
urlpatterns = [
    re_path(f"{_VISIT}$", views.visit_page, name="visit"),
    re_path(f"{_VISIT}withdraw/$", views.withdraw, name="withdraw"),
    re_path(r"^options/(?P<token>[0-9a-f]{32})\.jpg$", views.option, name="option"),
    path("s/<slug:slug>/", door.enter, name="enter"),
    path("s/<slug:slug>/declined/", door.leave, {"reason": exits.DECLINED}, name="declined"),
    path("s/<slug:slug>/too-small/", door.leave, {"reason": exits.SMALL_WINDOW}, name="too-small"),
    path("s/<slug:slug>/resume/", door.resume, name="resume"),
    path("studies/<slug:slug>/preview/", preview.preview, name="preview"),
    path("studies/<slug:slug>/test-run/<str:ticket>/", preview.preview, name="test-run"),
]
