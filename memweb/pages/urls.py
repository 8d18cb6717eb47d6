from django.urls import path
from django.views.generic import TemplateView

from memweb.pages import access

urlpatterns = [
    path("sign-in/", access.sign_in_page, name="sign-in"),
    path("sign-out/", access.sign_out, name="sign-out"),
    path("conflicts/", TemplateView.as_view(template_name="bare.html"), name="inbox"),
]
