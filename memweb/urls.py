from django.urls import include, path

urlpatterns = [
    path("", include("memweb.api.urls")),
    path("", include("memweb.pages.urls")),
]
