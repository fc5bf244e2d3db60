"""The workbench's server. It listens on 127.0.0.1 alone, and answers only its own page.

Every address begins with a token that is new at each start, so other users of the machine can't
reach it. The Host and the Origin are checked too, so that no other page in the browser can.
"""

import errno
import json
import queue
import secrets
import socket
import threading
import traceback
import zlib
from collections.abc import Iterator
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from flask import Blueprint, Flask, Response, abort, request, send_from_directory
from werkzeug.serving import BaseWSGIServer, WSGIRequestHandler, make_server

from sim.errors import FaultError, ScenarioError
from sim.execution.progress import HEARTBEAT_SECONDS, watched
from sim.report.page import vega_script
from sim.studies.several import copy_examples
from sim.web.answers import Bench, Event, Results, Stream, problems_of
from sim.web.changes import library_names
from sim.web.game import Game, OutsideError, read_drafts

HOST = "127.0.0.1"
_STATIC = Path(__file__).parent / "static"
_MOST_BYTES = 32 << 20  # in a request
_HEADERS = {
    # Vega compiles its expressions, and both it and our tables set styles on elements.
    "Content-Security-Policy": "default-src 'none'; script-src 'self' 'unsafe-eval'; "
    "style-src 'self' 'unsafe-inline'; connect-src 'self'; img-src data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Workbench:
    """A server that is listening at `address`. It answers once `server.serve_forever` is called."""

    def __init__(self, path: Path, port: int | None = None) -> None:
        """`path` is a game's folder, or the scenario to open first."""
        if not path.exists():
            raise ScenarioError(f"{path}: there is no such file or folder")
        self.game, self.results = Game(path if path.is_dir() else path.parent), Results()
        self.first = None if path.is_dir() else self.game.name_of(path.name)
        self._running = WeakValueDictionary[str, threading.Event]()
        token, app = secrets.token_hex(16), Flask(__name__, static_folder=None)
        app.config["MAX_CONTENT_LENGTH"] = _MOST_BYTES
        app.json.sort_keys = False  # type: ignore[attr-defined]
        app.register_blueprint(self._routes(), url_prefix=f"/{token}")
        self._token = token
        app.before_request(self._guard)
        app.after_request(_with_headers)
        with self._listen(port) as listening:
            self.port = listening.getsockname()[1]
            self.server: BaseWSGIServer = make_server(
                HOST, self.port, app, threaded=True, request_handler=_Quiet, fd=listening.fileno()
            )
        self.address = f"http://{HOST}:{self.port}/{token}/"

    def _listen(self, port: int | None) -> socket.socket:
        """A game has a port of its own, since a browser keeps unsaved changes by port."""
        usual = 20_000 + zlib.crc32(bytes(self.game.folder)) % 10_000
        try:
            return socket.create_server((HOST, usual if port is None else port))
        except OSError as error:
            if port is None and error.errno == errno.EADDRINUSE:
                return socket.create_server((HOST, 0))
            raise FaultError(f"cannot listen on port {port or usual}: {error.strerror}") from None

    def _guard(self) -> None:
        host, token = request.headers.get("Host"), request.path.split("/")[1]
        is_ours = (
            host in (f"{HOST}:{self.port}", f"localhost:{self.port}")
            and request.headers.get("Origin") in (None, f"http://{host}")
            and secrets.compare_digest(token.encode(errors="replace"), self._token.encode())
        )
        if not is_ours:
            abort(403, "Open the address that `sim serve` printed.")

    def _routes(self) -> Blueprint:
        routes, game = Blueprint("workbench", __name__), self.game

        @routes.get("/", defaults={"name": "index.html"})
        @routes.get("/<name>")
        def static(name: str) -> Response:
            if name == "vega.js":
                return Response(vega_script(), mimetype="text/javascript")
            is_script = name.endswith(".js")  # The registry of Windows may call it plain text.
            return send_from_directory(
                _STATIC, name, mimetype="text/javascript" if is_script else None
            )

        @routes.get("/results/<int:number>/<name>")
        def download(number: int, name: str) -> Response:
            data = self.results.file(number, name) or abort(404, "Ask the question again.")
            headers = {"Content-Disposition": f"attachment; filename={name}"}
            return Response(data, mimetype="application/octet-stream", headers=headers)

        @routes.post("/game")
        def about() -> Event:
            return {"folder": str(game.folder), "first": self.first, "library": library_names()}

        @routes.post("/scenarios")
        def scenarios() -> Event:
            if request.json.get("copy_examples"):
                list(copy_examples(game.folder))
            return {"scenarios": game.scenarios()}

        @routes.post("/sync")
        def sync() -> Event:
            bench = self._bench()
            drafts, clashes = game.rebased(bench.drafts, request.json.get("keep"))
            texts = {name: draft._asdict() for name, draft in drafts.items()}
            return {"stamp": game.stamp(bench.name, drafts), "drafts": texts, "clashes": clashes}

        @routes.post("/save")
        def save() -> Event:
            return {"saved": game.save(self._bench().drafts)}

        @routes.post("/knobs")
        def controls() -> Event:
            return self._bench().controls()

        @routes.post("/replay")
        def replay() -> Response:
            bench, options = self._bench(), request.json["options"]
            return self._streamed(lambda *_: bench.replay(options))

        @routes.post("/live")
        def live() -> Response:
            bench, given = self._bench(), request.json
            return self._streamed(lambda *watch: bench.live(given, *watch))

        @routes.post("/study")
        def study() -> Response:
            bench, name, options = self._bench(), request.json["study"], request.json["options"]
            return self._streamed(lambda *watch: bench.study(name, options, *watch))

        @routes.errorhandler(ScenarioError)
        def refused(error: ScenarioError) -> tuple[Event, int]:
            return problems_of(error, game), 403 if isinstance(error, OutsideError) else 422

        @routes.errorhandler(OSError)
        def failed(error: OSError) -> tuple[Event, int]:
            return {"problems": [{"text": str(error)}]}, 500

        return routes

    def _bench(self) -> Bench:
        given, game = request.json, self.game
        drafts = {game.name_of(n): d for n, d in read_drafts(given.get("drafts", {})).items()}
        view = given.get("axes", []), given.get("opened")
        return Bench(game, self.results, game.name_of(given["scenario"]), drafts, *view)

    def _streamed(self, stream: Stream) -> Response:
        """Work in a thread of its own, with its events as lines of JSON.

        It is cancelled when the page hangs up, or asks the same kind of thing again.
        """
        events, cancel = queue.SimpleQueue[Event | None](), threading.Event()
        channel = f"{request.json.get('page')} {request.endpoint}"
        if older := self._running.get(channel):
            older.set()
        self._running[channel] = cancel
        progress: Event = {}

        def note(done: float, total: float, stage: str) -> None:
            progress.update(done=float(done), total=float(total), stage=stage)

        def work() -> None:
            try:
                with watched(note, cancel):
                    for event in stream(note, cancel):
                        events.put(event)
                        if cancel.is_set():
                            return
                events.put({"done": True})
            except ScenarioError as error:
                events.put(problems_of(error, self.game))
            except CancelledError:
                pass
            except Exception as error:
                traceback.print_exc()
                events.put({"problems": [{"text": f"Wildkeep failed unexpectedly: {error!r}"}]})
            finally:
                events.put(None)

        def lines() -> Iterator[str]:
            try:
                while True:
                    try:
                        event = events.get(timeout=HEARTBEAT_SECONDS)
                    except queue.Empty:  # Only by writing do we learn that the page has hung up.
                        event = {"progress": dict(progress)}
                    if event is None:
                        return
                    yield json.dumps(event) + "\n"
            finally:
                cancel.set()

        threading.Thread(target=work, daemon=True).start()
        return Response(lines(), mimetype="application/x-ndjson")


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


class _Quiet(WSGIRequestHandler):
    disable_nagle_algorithm = True  # Each line of an answer goes out at once.

    def log(self, type: str, message: str, *args: Any) -> None:
        """Log no requests: each holds the token, and the page polls."""
