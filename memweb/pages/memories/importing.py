"""Upload and paste. The form is sent twice, so the server keeps nothing between the preview and the import."""

import hashlib
from typing import cast, get_args

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_http_methods

from memories.errors import InvalidInput, TooLarge
from memories.importers.dates import DateOrder
from memories.importers.files import MAX_IMPORT_BYTES
from memories.importers.formats import FORMATS
from memories.read import browsing
from memories.rules.context import shown
from memories.rules.secrets import find_secrets
from memories.rules.text import counted
from memweb.pages import rendering
from reconcile.service.files import uploading

PREVIEWED = 200
PASTED = "pasted.md"
# An export is restored whole, by `memweb import`.
CHOICES = {"format": [name for name in FORMATS if name != "memweb"], "date_order": get_args(DateOrder)}


def _choice(request: HttpRequest, name: str) -> str | None:
    if (value := request.POST.get(name)) and value not in CHOICES[name]:
        raise InvalidInput(f"{name}: must be one of {', '.join(CHOICES[name])}")
    return value or None


def _upload(request: HttpRequest) -> uploading.Upload:
    sent = request.FILES.getlist("files")
    if sum(file.size or 0 for file in sent) > MAX_IMPORT_BYTES:
        raise TooLarge(f"The files hold more than the limit of {MAX_IMPORT_BYTES // 2**20} MB.")
    files = [(file.name or PASTED, file.read()) for file in sent]
    if (pasted := request.POST.get("pasted", "")).strip():
        files.append((PASTED, pasted.encode()))
    if not files:
        raise InvalidInput("Choose a file, or paste some notes.")
    workspace = request.POST.get("workspace", "").strip() or None
    date_order = cast(DateOrder | None, _choice(request, "date_order"))
    return uploading.Upload(files, workspace, _choice(request, "format"), date_order)


def _fingerprint(upload: uploading.Upload) -> str:
    files = [(name, hashlib.sha256(data).digest()) for name, data in upload.files]
    return hashlib.sha256(
        repr((files, upload.workspace, upload.format_name, upload.date_order)).encode()
    ).hexdigest()


@require_http_methods(["GET", "POST"])
def import_notes(request: HttpRequest) -> HttpResponse:
    """Only what was previewed is stored. Anything else is previewed first."""
    if request.method == "GET":
        return rendering.page(request, "memories/import.html", {"workspaces": browsing.workspaces, **CHOICES})
    upload = _upload(request)
    fingerprint = _fingerprint(upload)
    if request.POST.get("agreed") == fingerprint and (stored := uploading.store(upload)).import_id:
        done = f"Imported {counted(stored.summary.imported, 'memory', 'memories')}."
        return rendering.go_to(request, f"/console/{stored.import_id}/", done)
    report, statements = uploading.preview(upload, PREVIEWED)
    rows = [(each, bool(find_secrets(each.text, shown(each.context)))) for each in statements]
    return render(
        request, "memories/preview.html", {"report": report, "rows": rows, "fingerprint": fingerprint}
    )
