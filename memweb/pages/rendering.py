"""What all pages share: the frame around them, paging, and how a refusal is shown."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.exceptions import RequestDataTooBig, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.views import defaults
from django_htmx.http import HttpResponseClientRedirect

from memweb.database.failures import as_known_failure
from memweb.pages.wording import for_people
from reconcile.models import Item

View = Callable[..., HttpResponseBase]
LAST_PAGE = 1_000_000


def is_fragment(request: HttpRequest) -> bool:
    return bool(getattr(request, "htmx", False))


def is_poll(request: HttpRequest) -> bool:
    return "X-Memweb-Poll" in request.headers


def page(request: HttpRequest, template: str, context: dict[str, Any], status: int = 200) -> HttpResponse:
    frame = {"section": template.partition("/")[0], "waiting": Item.objects.pending().count}
    if is_poll(request):
        # They are for the page that another tab is about to load.
        frame["messages"] = ()
    return render(request, template, frame | context, status=status)


def page_number(request: HttpRequest) -> int:
    text = request.GET.get("page", "")[:12]
    return min(max(int(text), 1), LAST_PAGE) if text.isdecimal() else 1


def paging(number: int, has_more: bool) -> dict[str, int | None]:
    return {"previous_page": number - 1, "next_page": number + 1 if has_more else None}


def is_local(url: str) -> bool:
    return url.startswith("/") and url_has_allowed_host_and_scheme(url, allowed_hosts=None)


def go_back(request: HttpRequest, otherwise: str = "/") -> HttpResponse:
    """To the page that a form names in `back`."""
    back = request.POST.get("back", "")
    return redirect(back if is_local(back) else otherwise)


def go_to(request: HttpRequest, address: str, message: str) -> HttpResponse:
    """For a form that htmx sends, so that a refusal leaves what was typed in place."""
    messages.success(request, message)
    return (HttpResponseClientRedirect if is_fragment(request) else redirect)(address)


def plain(message: str, status: int) -> HttpResponse:
    """The page's script shows this in its alert."""
    return HttpResponse(message, status=status, content_type="text/plain; charset=utf-8")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django refuses these before any view sees them."""
    if isinstance(exception, TooManyFilesSent):
        return plain(f"Send at most {settings.DATA_UPLOAD_MAX_NUMBER_FILES} files at a time.", 413)
    if isinstance(exception, RequestDataTooBig):
        return plain("That is too much text for a form. Save it as a file, and import that.", 413)
    return defaults.bad_request(request, exception)


def explains_failures(view: View) -> View:
    @wraps(view)
    def respond(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        try:
            return view(request, **arguments)
        except Exception as raised:
            error = as_known_failure(raised)
            if error is None:
                raise
        cause = for_people(error)
        if is_fragment(request):
            return plain(cause, error.http_status)
        if "back" in request.POST and error.http_status < 500:
            messages.error(request, cause)
            return go_back(request)
        return render(request, "failure.html", {"error": cause}, status=error.http_status)

    return respond
