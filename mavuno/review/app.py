"""The review app. It shows raw personal data, so it answers only its own tab on this computer."""

from __future__ import annotations

import logging
import socket
import webbrowser
from collections.abc import Callable
from functools import partial
from secrets import compare_digest, token_urlsafe
from threading import Thread
from typing import TYPE_CHECKING, Any

from flask import Flask, Response, abort, request
from pydantic import BaseModel, Field, ValidationError
from werkzeug.serving import BaseWSGIServer, make_server

from mavuno.errors import CheckFailed, InputError, MavunoError
from mavuno.io.overrides_editing import Ruling
from mavuno.review import views
from mavuno.review.page import scripted
from mavuno.review.session import Session

if TYPE_CHECKING:
    from mavuno.project import Project

_HOST = "127.0.0.1"
_MOST_REQUEST_BYTES = 4 << 20
_SCRIPTS = ("page.js", "app.js")


class RulingRequest(BaseModel):
    column: str
    value: str | None
    withdrawn: bool = False
    id: str | None = Field(default=None, min_length=1)
    # In place of an id: a whole filtered list, and the number of rows that the maintainer saw.
    query: dict[str, str] = {}
    count: int | None = None


def create_app(project: Project, token: str, port: int) -> Flask:
    app = Flask(__name__, static_folder=None, template_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = _MOST_REQUEST_BYTES
    app.before_request(partial(_guard, token, port))
    app.after_request(_protect)
    session = Session(project)
    routes: dict[str, tuple[str, Callable[[Session], Any]]] = {
        "": ("GET", lambda s: _page(s, "report.html", views.report(s))),
        "queues": ("GET", lambda s: _page(s, "queues.html", views.queues(s))),
        "rows": ("GET", lambda s: _page(s, "rows.html", views.rows(s, request.args.to_dict()))),
        "rule": ("POST", _rule),
        "undo": ("POST", lambda s: {"undone": s.undo(str(request.get_json().get("undo")))}),
        "rerun": ("POST", _rerun),
    }
    for path, (method, view) in routes.items():
        answer = partial(_answer, session, view)
        app.add_url_rule(f"/{token}/{path}", path or "report", answer, methods=[method])
    return app


def _guard(token: str, port: int) -> None:
    """Host stops a site that points its name at this address; Origin stops one that posts here."""
    host, origin = request.headers.get("Host"), request.headers.get("Origin")
    own_host = host in (f"{_HOST}:{port}", f"localhost:{port}")
    own_origin = origin == f"http://{host}" or (origin is None and request.method == "GET")
    # The token is in the path: a cookie would also go to every other port of this computer.
    given = request.path.split("/")[1]
    if not (own_host and own_origin and compare_digest(given.encode(), token.encode())):
        abort(403, "Open the address that `mavuno review --serve` printed.")


def _protect(response: Response) -> Response:
    allowed = "connect-src 'self'; form-action 'self'; frame-ancestors 'none'"
    response.headers.update(
        {
            "Content-Security-Policy": f"{scripted(*_SCRIPTS)['policy']}; {allowed}",
            "Cache-Control": "no-store",
            "Referrer-Policy": "same-origin",
            "X-Content-Type-Options": "nosniff",
        }
    )
    return response


def _answer(session: Session, view: Callable[[Session], Any]) -> Any:
    try:
        with session.lock:
            if view is not _rerun:  # which also mends a work folder that was cleaned
                session.refresh()
            return view(session)
    except ValidationError:
        return {"error": "This request is not a ruling. Reload the page."}, 400
    except FileNotFoundError:
        return {"error": "The run's files have changed or gone. Press Rerun."}, 409
    except (MavunoError, OSError) as error:
        return {"error": str(error)}, 400 if isinstance(error, InputError) else 409


def _page(session: Session, template: str, context: dict[str, Any]) -> str:
    return views.render(session, template, context | scripted(*_SCRIPTS))


def _rule(session: Session) -> dict[str, Any]:
    asked = RulingRequest.model_validate(request.get_json())
    if asked.id is not None:
        ids = [asked.id]
    else:
        rows = session.select(asked.query).rows
        if len(rows) != asked.count:
            raise CheckFailed(f"The list now has {len(rows):,} rows. Look at it, and rule again.")
        ids = session.index.ids.gather(rows).unique(maintain_order=True).to_list()
    rulings = [Ruling(key, asked.column, asked.value, asked.withdrawn) for key in ids]
    return {"undo": session.rule(rulings)}


def _rerun(session: Session) -> dict[str, Any]:
    session.rerun()
    return {}


def open_server(project: Project, port: int = 0) -> tuple[BaseWSGIServer, str]:
    """A server that is ready to `serve_forever`, and its address. Port 0 takes any free one."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)  # its log would quote token and searches
    try:
        listening = socket.create_server((_HOST, port))
    except OSError as error:
        raise InputError(
            f"Port {port} cannot be used. Leave --port out, or name another."
        ) from error
    with listening:
        port, token = listening.getsockname()[1], token_urlsafe(24)
        app = create_app(project, token, port)
        server = make_server(_HOST, port, app, threaded=True, fd=listening.fileno())
    return server, f"http://{_HOST}:{port}/{token}/"


def open_browser(project: Project, address: str) -> None:
    """Through a private file, since every user of a computer can read a command's arguments."""
    door = project.workspace.work / "review-app.html"
    door.touch(mode=0o600)
    door.write_text(f'<meta http-equiv="refresh" content="0;url={address}">')
    Thread(target=webbrowser.open, args=[door.as_uri()], daemon=True).start()
