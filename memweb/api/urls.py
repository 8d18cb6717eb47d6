from django.http import HttpRequest, JsonResponse
from django.urls import path

from memweb.api.app import api


def health(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"ok": True})


urlpatterns = [path("health", health, name="health"), path("memory/", api.urls)]
