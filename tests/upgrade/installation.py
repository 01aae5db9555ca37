"""Running the programs of one release or another on a site of our own, for pin.py and drill.py."""

import json
import os
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self, TypeVar

TOKEN = "a-token-for-one-test"
ROLES = ["updater", "parser", "fetcher", "broker"]
T = TypeVar("T")


def until(what: str, look: Callable[[], T | None], seconds: float = 90) -> T:
    end = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > end:
            raise TimeoutError(f"waited in vain until {what}")
        time.sleep(0.05)
    return found


def feed(name: str, numbers: range) -> str:
    """The same items as `Item::several` in the Rust tests."""
    item = (
        '<item><guid isPermaLink="false">{0}</guid><link>https://news.example/{0}</link><title>{0}</title>'
        "<description>&lt;p&gt;All about {0}.&lt;/p&gt;</description></item>"
    )
    items = "".join(item.format(f"{name}-{number}") for number in numbers)
    return f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'


class Site(ThreadingHTTPServer):
    """Serves `pages`, answers 404 for any other path, and refuses every POST."""

    def __init__(self, host: str, port: int) -> None:
        pages: dict[str, str] = {}

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                self.answer(200 if self.path in pages else 404, pages.get(self.path, "").encode())

            def do_POST(self) -> None:
                self.rfile.read(int(self.headers["Content-Length"]))
                self.answer(500, b"")

            def answer(self, status: int, body: bytes) -> None:
                self.send_response(status)
                self.send_header("Content-Length", str(len(body)))
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_: object) -> None:
                pass

        super().__init__((host, port), Handler)
        self.pages = pages
        self.origin = f"http://{host}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class Installation:
    """A data folder and settings. As a cluster, it uses the services that `scripts/services` has started."""

    def __init__(self, programs: Path, cluster: bool, **settings: str) -> None:
        self.programs = programs
        self.scratch = tempfile.TemporaryDirectory()
        self.data = Path(self.scratch.name)
        self.running: dict[str, subprocess.Popen[bytes]] = {}
        settings |= {"DATA_DIR": str(self.data), "TOKEN": TOKEN, "LISTEN": "127.0.0.1:0"}
        settings |= {"HOST_DELAY": "0s", "ALLOW_PRIVATE": "127.0.0.0/8"}
        if cluster:
            for name, service in [("DATABASE_URL", "POSTGRES"), ("AMQP_URL", "AMQP"), ("REDIS_URL", "REDIS")]:
                settings[name] = os.environ[f"SHINCHAKU_TEST_{service}_URL"]
        self.environment = {f"SHINCHAKU_{name}": value for name, value in settings.items()}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.running.values():
            process.kill()
            process.wait()
        self.scratch.cleanup()

    def start(self, *roles: str, programs: Path | None = None) -> None:
        for role in roles:
            if role == "updater":
                (self.data / "server").unlink(missing_ok=True)
            program = (programs or self.programs) / f"shinchaku-{role}"
            self.running[role] = subprocess.Popen([program], env=self.environment)
            if role == "updater":
                until("the updater listens", (self.data / "server").exists)

    def stop(self, *roles: str) -> None:
        for role in roles:
            process = self.running.pop(role)
            process.terminate()
            assert process.wait(60) == 0, f"the {role} did not end well"

    def run(self, *arguments: str, text: str = "") -> list[Any]:
        """What a command prints with --json, however it ends."""
        command = [self.programs / "shinchaku", *arguments, "--json"]
        done = subprocess.run(command, env=self.environment, input=text, stdout=subprocess.PIPE, text=True, check=False)
        assert done.returncode in (0, 1), arguments
        return [json.loads(line) for line in done.stdout.splitlines()]

    def post(self, path: str, body: object) -> Any:
        url = (self.data / "server").read_text().strip() + "api/v1/" + path
        request = urllib.request.Request(url, json.dumps(body).encode(), {"Authorization": f"Bearer {TOKEN}"})
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as answer:
            return json.load(answer)
