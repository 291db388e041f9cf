"""What every page of the console shares: the templates, its few files, and messages."""

import hashlib
import textwrap
import time
from pathlib import Path
from urllib.parse import quote, unquote, urlencode, urlsplit

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from starlette.exceptions import HTTPException

from chainsieve.chain.addresses import is_address
from chainsieve.reports.page import TEMPLATES, environment
from chainsieve.service.store.queries import held_count

router = APIRouter()

_HERE = Path(__file__).parent
_MESSAGE_COOKIE = "chainsieve-message"
_LONGEST_MESSAGE = 900
_STATIC = _HERE / "static"
_SCRIPTS = "basics", "keys", "drafts", "rows", "live"
_FILES = {
    "console.css": (
        "text/css",
        [TEMPLATES / "page.css", TEMPLATES / "trace.css", _STATIC / "console.css"],
    ),
    "console.js": ("text/javascript", [_STATIC / f"{name}.js" for name in _SCRIPTS]),
    "icon.svg": ("image/svg+xml", [_STATIC / "icon.svg"]),
}
_CONTENTS = {name: b"".join(map(Path.read_bytes, paths)) for name, (_, paths) in _FILES.items()}


def link(value: str) -> str | None:
    """The page of an address or a transaction hash."""
    if not is_address(value[:42]) or not value.isalnum():
        return None
    return {42: f"/address/{value}", 66: f"/transaction/{value}"}.get(len(value))


_templates = environment(_HERE / "templates")
_templates.globals.update(
    link=link, edition=hashlib.sha256(b"".join(_CONTENTS.values())).hexdigest()[:8]
)


@router.get("/console.css")
@router.get("/console.js")
@router.get("/icon.svg")
async def static_file(request: Request) -> Response:
    name = request.scope["path"].removeprefix("/")
    # Pages ask for `?edition`, which changes with the content.
    lasting = {"cache-control": "max-age=31536000"}
    return Response(_CONTENTS[name], media_type=_FILES[name][0], headers=lasting)


def render(request: Request, template: str, status: int = 200, **context: object) -> Response:
    def here(**changes: object) -> str:
        """This page's query, with some parameters changed or, by `None`, dropped."""
        merged = {**request.query_params, **changes}
        return "?" + urlencode({name: value for name, value in merged.items() if value})

    # The script's own requests must not use up a message that is meant for a page.
    message = "" if is_scripted(request) else unquote(request.cookies.get(_MESSAGE_COOKIE, ""))
    service = request.app.state.service
    shared = {
        "user": request.state.user,
        "service": service,
        "lists": service.lists,
        "coin": service.network.coin,
        "path": request.scope["path"],
        "here": here,
        # The answer to a form stands in for the form's page, so that a reload sends nothing again.
        "stands_for": previous_page(request) if request.method == "POST" else None,
        "now": time.time(),
        "message": message,
        "held": None,
    }
    response = HTMLResponse(_templates.get_template(template).render(shared | context), status)
    if message:
        response.delete_cookie(_MESSAGE_COOKIE)
    return response


def is_scripted(request: Request) -> bool:
    """Whether the page's script asks, to change part of the page in place."""
    return "x-in-place" in request.headers


def page(request: Request, template: str, status: int = 200, **context: object) -> Response:
    """A page for someone who is signed in."""
    held = held_count(request.app.state.service.store)
    return render(request, template, status, held=held, **context)


def refusal_page(request: Request, refusal: HTTPException) -> Response:
    """It asks nothing of the store, which may be what failed."""
    template = "sign_in.html" if refusal.status_code == 401 else "refusal.html"
    # Signing in leads back to a page, and a form's target is none.
    asked = local_path(f"{request.scope['path']}?{request.url.query}")
    response = render(
        request,
        template,
        refusal.status_code,
        code=refusal.status_code,
        detail=refusal.detail,
        back=previous_page(request),
        then=asked if request.method == "GET" else previous_page(request),
    )
    response.headers.update(refusal.headers or {})
    return response


def local_path(url: str) -> str:
    """The URL's path, query and fragment, in a form that cannot lead to another site."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return "/"
    return parts._replace(scheme="", netloc="", path="/" + quote(parts.path.lstrip("/"))).geturl()


def previous_page(request: Request) -> str:
    return local_path(request.headers.get("referer", ""))


def go(where: str, message: str = "") -> Response:
    response = RedirectResponse(where, 303)
    if message:
        whole_words = textwrap.shorten(message, _LONGEST_MESSAGE, placeholder=" …")
        response.set_cookie(_MESSAGE_COOKIE, quote(whole_words), max_age=60, httponly=True)
    return response
