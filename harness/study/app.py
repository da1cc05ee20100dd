"""The web application. It serves the page and its pictures, and nothing that was recorded."""

import logging
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from flask import Flask, Response, abort, request, send_file
from werkzeug.exceptions import HTTPException

from samehand.errors import InputError
from samehand.files import FULL
from samehand.study import pages
from samehand.study.contents import PICTURE_TYPES, Contents
from samehand.study.folder import Conflict, Erased, Folder, Unknown

log = logging.getLogger("samehand")
MAX_POST_BYTES = 4 * 2**20
MAX_VISITS = 10**6
_POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_PICTURE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox"
_PAGE = {file.name: file for file in Path(__file__).with_name("static").iterdir()}
# The system's own table cannot be trusted: on Windows, any program may change it.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"} | PICTURE_TYPES


def application(folder: Folder, contents: Contents, hosts: set[str] | None) -> Flask:
    """`hosts` are the names that the server answers to; None means any."""
    app = Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_POST_BYTES
    edition = contents.edition  # of the pictures as they are now
    pictures = [file for files in contents.pictures.values() for file in files]

    @app.before_request
    def refuse_other_sites() -> None:
        # Another site can point its own name at this machine, but cannot change the Host header.
        if hosts and re.sub(r":\d+$", "", request.host.lower()) not in hosts:
            abort(403, "This server does not answer to that name.")
        if request.method == "POST" and not _from_own_page():
            abort(403, "Posts from other sites are refused.")

    @app.after_request
    def confine(response: Response) -> Response:
        policy = _PICTURE_POLICY if request.endpoint == "picture" else _POLICY
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    @app.errorhandler(InputError)
    def refused(error: InputError) -> tuple[pages.Row, int]:
        return {"error": str(error)}, {Unknown: 404, Erased: 404, Conflict: 409}.get(
            type(error), 400
        )

    @app.errorhandler(OSError)
    def not_stored(error: OSError) -> tuple[pages.Row, int]:
        """The page keeps the round, and tries again."""
        log.error(f"{folder.path}: {error.strerror}. Nothing was changed there.")
        return {"error": "The study cannot store this now."}, 507 if error.errno in FULL else 500

    @app.errorhandler(HTTPException)
    def failed(error: HTTPException) -> tuple[pages.Row, int]:
        return {"error": error.description}, error.code or 500

    def current() -> pages.Row:
        """The post, if its page shows what the server does."""
        post = _posted()
        if post.get("edition", edition) != edition:
            raise Conflict("The study has changed. Open its first page again to go on.")
        return post

    @app.get("/")
    def page() -> Response:
        return _sent(_PAGE["study.html"])

    @app.get("/static/<name>")
    def part(name: str) -> Response:
        return _sent(_PAGE[name]) if name in _PAGE else abort(404)

    @app.get("/study")
    def study() -> pages.Row:
        numbers = iter(range(len(pictures)))
        categories = [
            {"name": name, "pictures": [f"pictures/{next(numbers)}" for _ in files]}
            for name, files in contents.pictures.items()
        ]
        shown = {
            name: getattr(contents, name) for name in ("edition", "rounds", "consent", "texts")
        }
        return shown | {"categories": categories, "maxEvents": pages.MAX_EVENTS}

    @app.get("/pictures/<int:number>")
    def picture(number: int) -> Response:
        return _sent(pictures[number]) if number < len(pictures) else abort(404)

    @app.post("/visit")
    def visit() -> pages.Row:
        if (post := current()).get("consent") is not True:
            raise InputError("A visit needs consent.")
        code, number = folder.begin(
            post.get("code"), contents.consent, contents.rounds, post.get("token")
        )
        return {"code": code, "visit": number}

    @app.post("/progress")
    def progress() -> pages.Row:
        post = current()
        reached = folder.progress(post.get("code"), _count(post, "visit", MAX_VISITS))._asdict()
        return {"isSoon": reached.pop("is_soon"), **reached}

    @app.post("/round")
    def store() -> pages.Row:
        post = current()
        code, number = post.get("code"), _count(post, "round", contents.rounds)
        visit = _count(post, "visit", MAX_VISITS)
        tables = pages.tables(post, contents.pages, folder.began(code, visit))
        folder.store(code, visit, number, tables, pages.check_readable)
        return {"stored": number}

    @app.post("/erase")
    def erase() -> pages.Row:
        with suppress(Erased):  # the reply to an earlier request may have been lost
            folder.erase(_posted().get("code"))
        return {"erased": True}

    return app


def _sent(file: Path) -> Response:
    return send_file(file, _TYPES.get(file.suffix.lower()))


def _from_own_page() -> bool:
    """Browsers say so themselves, behind a proxy too. Over plain HTTP they only give an origin."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site == "same-origin"
    return request.origin in (None, f"http://{request.host}", f"https://{request.host}")


def _posted() -> pages.Row:
    try:
        post = request.get_json()
    except RecursionError:
        post = None
    if not isinstance(post, dict):
        raise InputError("A post is one JSON object.")
    return post


def _count(post: pages.Row, name: str, most: int) -> int:
    value: Any = post.get(name)
    if type(value) is not int or not 1 <= value <= most:
        raise InputError(f"`{name}` must be a whole number from 1 to {most:,}.")
    return value
