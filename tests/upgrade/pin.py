"""Writes the fixtures of a release with that release's programs: pin.py PROGRAMS FOLDER.

tests/tests/upgrade reads them, and serves the same sites at the same addresses.
"""

import gzip
import json
import re
import sqlite3
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import pika
from installation import ROLES, Installation, Site, feed, until

PORT = 17180
# The jobs of the queued messages must not run out, however late they are used.
SETTINGS = {"LEASE": "36500d", "TIMEOUT": "2s"}
# A job is taken by a fetcher and becomes a document, which a parser makes a report for the updater.
HOPS = [("jobs", "fetcher"), ("documents", "parser"), ("reports", "updater")]
Message = dict[str, Any]


def publish_feed(site: Site, name: str, items: int) -> str:
    site.pages[f"/{name}"] = feed(name, range(items))
    return f"{site.origin}/{name}"


def populate(product: Installation, site: Site, execute: Callable[[str], object]) -> None:
    """A source of every kind, and something in every table."""
    origin, rows = site.origin, range(3)
    site.pages["/robots.txt"] = "User-agent: *\nDisallow: /private\n"
    listing = "".join(f'<li>2020-01-0{n + 1} <a href="/page-{n}">Headline of page-{n}</a></li>' for n in rows)
    site.pages["/page"] = f"<html><body><main><ul>{listing}</ul></main></body></html>"
    child = f"<sitemap><loc>{origin}/child.xml</loc></sitemap>"
    site.pages["/index.xml"] = f"<sitemapindex>{child}</sitemapindex>"
    urls = "".join(f"<url><loc>{origin}/sitemap-{n}</loc></url>" for n in rows)
    site.pages["/child.xml"] = f"<urlset>{urls}</urlset>"

    product.run("add", publish_feed(site, "feed", 2), "--name", "feed", "--tag", "news", "--exclude", "feed-1")
    product.run("add", f"{origin}/page", "--name", "page", "--kind", "page", "--time-zone", "Asia/Tokyo")
    product.run("add", f"{origin}/index.xml", "--name", "sitemap", "--kind", "sitemap")
    product.run("add", f"{origin}/missing", "--name", "missing", "--kind", "feed", "--header", "X-Key: secret")
    product.run("add", "inbox", "--kind", "push")
    product.run("feed", "add", "--tag", "news")
    product.run("notify", "add", f"{origin}/hook")

    # The recipient refuses everything. The first message is made a day old, so that it is parked.
    product.run("push", "inbox", text='{"id": "parked", "title": "parked-notification"}')
    execute("UPDATE deliveries SET created = created - 90000000, due_at = 0")
    publish_feed(site, "feed", 3)
    product.run("poll", "feed")
    until("the notification is parked", lambda: product.run("poll", "feed") and product.run("dead", "list"))


def outputs(product: Installation, site: Site) -> dict[str, list[Any]]:
    """What the commands print with --json, by their arguments."""
    commands = ["entries --filtered", "sources", "dead list", "notify list", "token list", "feed list", "log"]
    commands += ["status", "why", f"discover {site.origin}/feed", f"parse {site.origin}/feed"]
    return {command: product.run(*command.split()) for command in [*commands, f"robots {site.origin}/private"]}


def write(path: Path, value: dict[str, Any]) -> None:
    lines = (f"{json.dumps(name)}: {json.dumps(part, ensure_ascii=False)}" for name, part in value.items())
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def pin_sqlite(programs: Path, folder: Path) -> None:
    site = Site("127.77.0.1", PORT)
    with Installation(programs, cluster=False, **SETTINGS) as product:
        database = product.data / "shinchaku.db"

        def execute(sql: str) -> None:
            with closing(sqlite3.connect(database)) as connection:
                connection.executescript(sql)

        populate(product, site, execute)
        product.run("add", publish_feed(site, "parked-reports", 3), "--name", "parked-reports")
        execute("CREATE TRIGGER refuse BEFORE INSERT ON entries BEGIN SELECT RAISE(ABORT, 'refused'); END")
        publish_feed(site, "parked-reports", 4)
        product.run("poll", "parked-reports")
        execute("DROP TRIGGER refuse")
        token = product.run("token", "add", "--scope", "read")[0]["token"]
        write(folder / "sqlite.json", {"token": token, **outputs(product, site)})
        execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (folder / "sqlite.db.gz").write_bytes(gzip.compress(database.read_bytes(), mtime=0))


class Queues:
    """Takes messages off the queues and puts them back, as they are."""

    def __init__(self, url: str) -> None:
        self.channel = pika.BlockingConnection(pika.URLParameters(url + "?heartbeat=0")).channel()
        self.channel.confirm_delivery()

    def take(self, queue: str) -> Message:
        def look() -> Message | None:
            found, properties, body = self.channel.basic_get(f"shinchaku.{queue}", auto_ack=True)
            return found and {
                "queue": f"shinchaku.{queue}",
                "type": properties.type,
                "content_encoding": properties.content_encoding,
                "body": body.hex(),
            }

        return until(f"a message is on {queue}", look)

    def put(self, message: Message, crashes: int = 0) -> None:
        """With `crashes`, it is marked as delivered before, as if one more worker had crashed while holding it."""
        headers = {"shinchaku-deaths": pika.compat.long(crashes)} if crashes else None
        properties = pika.BasicProperties(
            type=message["type"], content_encoding=message["content_encoding"], headers=headers
        )
        self.channel.basic_publish("", message["queue"], bytes.fromhex(message["body"]), properties)
        if crashes:
            self.channel.basic_nack(self.channel.basic_get(message["queue"])[0].delivery_tag, requeue=True)


def pin_cluster(programs: Path, folder: Path) -> None:
    site = Site("127.77.0.2", PORT)
    with Installation(programs, cluster=True, **SETTINGS) as product:
        database = product.environment["SHINCHAKU_DATABASE_URL"]
        product.start(*ROLES)
        populate(product, site, lambda sql: subprocess.run(["psql", "-q", database, "-c", sql], check=True))
        # Each of these sources is named after where the message with its fourth item is left.
        names = [f"{place}-{queue}" for place in ["queued", "parked"] for queue, _ in HOPS]
        names += ["dead-documents", "stored-reports"]
        for name in names:
            product.run("add", publish_feed(site, name, 3), "--name", name)
            publish_feed(site, name, 4)
        token = product.run("token", "add", "--scope", "read")[0]["token"]

        product.stop("fetcher", "parser")
        queues, jobs = Queues(product.environment["SHINCHAKU_AMQP_URL"]), {}

        def discover() -> None:
            with suppress(OSError):
                product.post("discover", {"url": site.origin})

        threading.Thread(target=discover, daemon=True).start()
        queued = [queues.take("inquiries")]
        for name in names:
            product.post(f"sources/{name}/poll", {})
            jobs[name] = queues.take("jobs")
        product.stop("updater")
        queued += [queues.take("leases"), queues.take("heartbeats")]
        product.stop("broker")

        def through(role: str, next_queue: str) -> Message:
            product.start(role)
            message = queues.take(next_queue)
            product.stop(role)
            return message

        receipts = []
        for name, message in jobs.items():
            place, last_queue = name.split("-")
            for (queue, role), (next_queue, _) in zip(HOPS, [*HOPS[1:], ("receipts", "")], strict=True):
                if queue == last_queue and place != "stored":
                    break
                queues.put(message)
                message = through(role, next_queue)
            if place == "queued":
                queued.append(message)
            elif place == "stored":
                receipts.append(message)
            elif role == "updater":
                queues.put(message, crashes=6)
            else:
                queues.put(message, crashes=6)
                parked = through(role, "dead")
                queued.append(parked) if place == "dead" else queues.put(parked)
            if place == "parked":
                product.start("updater")
                until(f"{name} is parked", lambda q=message["queue"]: q in str(product.run("dead", "list")))
                product.stop("updater")
        product.start("updater")
        write(folder / "postgres.json", {"token": token, **outputs(product, site), "queued": queued + receipts})
        product.stop("updater")
        options = ["--inserts", "--no-owner", "--no-privileges"]
        dump = subprocess.run(["pg_dump", *options, database], check=True, stdout=subprocess.PIPE).stdout
        # Lines with a backslash are for psql alone.
        (folder / "postgres.sql.gz").write_bytes(gzip.compress(re.sub(rb"(?m)^\\.*\n", b"", dump), mtime=0))


if __name__ == "__main__":
    release, fixtures = (Path(argument).resolve() for argument in sys.argv[1:])
    fixtures.mkdir(parents=True, exist_ok=True)
    pin_sqlite(release, fixtures)
    pin_cluster(release, fixtures)
