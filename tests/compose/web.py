"""The site that the cluster watches. It runs in a container, and logs each request as a line of JSON.

/NAME is a feed with as many items as /tmp/items says. /held/NAME is one that is not sent while /tmp/hold exists.
"""

import json
import os
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

# Long enough for requests that ignore each other to overlap.
ANSWER_TAKES = 0.1


def feed(path):
    count = int(Path("/tmp/items").read_text())
    items = "".join(f"<item><guid>{path}#{n}</guid><title>{path} {n}</title></item>" for n in range(count))
    return f'<rss version="2.0"><channel><title>{path}</title>{items}</channel></rss>'.encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.note("request")
        time.sleep(ANSWER_TAKES)
        while self.path.startswith("/held/") and Path("/tmp/hold").exists():
            time.sleep(0.05)
        body = b"User-agent: *\nAllow: /\n" if self.path == "/robots.txt" else feed(self.path)
        self.note("answer")
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def note(self, event):
        line = json.dumps({"event": event, "at": time.monotonic(), "path": self.path, "from": self.client_address[0]})
        os.write(1, f"{line}\n".encode())

    def log_message(self, *_):
        pass


if __name__ == "__main__":
    Path("/tmp/items").write_text("3")
    ThreadingHTTPServer(("", 8000), Handler).serve_forever()
