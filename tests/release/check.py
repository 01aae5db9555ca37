"""Unpacks a release archive in a scratch folder, and watches a feed with it: check.py ARCHIVE"""

import json
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PATIENCE = 120
PROGRAMS = ["shinchaku", "shinchaku-broker", "shinchaku-fetcher", "shinchaku-parser", "shinchaku-updater"]
# Each file, and something that it says.
FILES = {
    "lib/systemd/system/shinchaku.service": "shinchaku serve",
    "lib/sysusers.d/shinchaku.conf": "u shinchaku",
    "share/bash-completion/completions/shinchaku": "--host-delay",
    "share/doc/shinchaku/LICENSE-APACHE": "Apache License",
    "share/doc/shinchaku/LICENSE-MIT": "Permission is hereby granted",
    "share/doc/shinchaku/README.md": "Shinchaku",
    "share/fish/vendor_completions.d/shinchaku.fish": "complete -c shinchaku",
    "share/man/man1/shinchaku.1": ".SH COMMANDS",
    "share/zsh/site-functions/_shinchaku": "#compdef shinchaku",
}


class Site(BaseHTTPRequestHandler):
    titles = ("first", "second")

    def do_GET(self):
        if self.path != "/feed":
            return self.send_error(404)
        items = "".join(f"<item><guid>{title}</guid><title>{title}</title></item>" for title in self.titles)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f'<rss version="2.0"><channel><title>News</title>{items}</channel></rss>'.encode())

    def log_message(self, *_):
        pass


def check(archive, home):
    subprocess.run(["tar", "-xf", archive, "--strip-components", "1", "-C", home], check=True)
    for path, text in FILES.items():
        assert text in (home / path).read_text(), f"{path} lacks {text!r}"

    as_a_new_user = {"cwd": home, "env": {"HOME": str(home), "PATH": str(home / "bin")}, "text": True}

    def run(*command):
        return subprocess.check_output(command, timeout=PATIENCE, **as_a_new_user)

    def titles():
        return sorted(json.loads(line)["title"] for line in run("shinchaku", "entries", "--json").splitlines())

    for program in PROGRAMS:
        name, version = run(program, "--version").split()
        assert name == program and version in archive.name, (name, version)

    site = ThreadingHTTPServer(("127.0.0.1", 0), Site)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    feed = f"http://127.0.0.1:{site.server_port}/feed"
    serve = ["shinchaku", "serve", feed, "--json", "--listen=127.0.0.1:0", "--host-delay=0s"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, **as_a_new_user) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            deadline = time.monotonic() + PATIENCE
            while titles() != ["first", "second"]:
                assert time.monotonic() < deadline, "the feed's entries were not stored"
                time.sleep(0.1)
            Site.titles += ("third",)
            assert json.loads(run("shinchaku", "poll", "--all", "--json"))["new"] == 1
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}readyz") as answer:
                assert answer.status == 200
            server.terminate()
            assert server.wait(PATIENCE) == 0
        finally:
            server.kill()
    assert titles() == ["first", "second", "third"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(sys.argv[1]).resolve(), Path(scratch))
    print("release: 1 passed, 0 failed")
