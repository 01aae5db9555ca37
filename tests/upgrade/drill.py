"""Upgrades a cluster while it crawls, in the manual's order: drill.py OLD_PROGRAMS NEW_PROGRAMS."""

import sys
from collections import Counter
from pathlib import Path

from installation import ROLES, Installation, Site, feed, until

FEEDS = [f"feed{number}" for number in range(20)]


def drill(old: Path, new: Path) -> None:
    site, items = Site("127.0.0.1", 0), 0

    def publish() -> None:
        nonlocal items
        items += 1
        site.pages.update({f"/{name}": feed(name, range(items)) for name in FEEDS})

    def check(step: str) -> None:
        """Polls all, with the released command, and finds every item stored once and nothing failed or parked."""
        publish()
        polls = product.run("poll", "--all")
        assert [poll.get("outcome") for poll in polls] == ["new"] * len(FEEDS), polls
        stored = Counter(entry["id"] for entry in product.run("entries"))
        assert stored == Counter(f"{name}-{number}" for name in FEEDS for number in range(items)), stored
        assert product.run("dead", "list") == []
        assert [poll for poll in product.run("log") if poll["outcome"] == "failed"] == []
        print(f"ok: {step}", flush=True)

    with Installation(old, cluster=True) as product:
        product.start(*ROLES)
        publish()
        for name in FEEDS:
            product.run("add", f"{site.origin}/{name}")
        check("the release alone")
        for role in ROLES:
            # Jobs are on their way while the worker is replaced.
            publish()
            asked = product.post("polls", {"all": True})["ids"]
            product.stop(role)
            product.start(role, programs=new)
            until(
                "those polls are done",
                lambda ids=asked: len(product.post("polls/wait", {"ids": ids})["done"]) == len(ids),
            )
            check(f"with the new {role}")


if __name__ == "__main__":
    drill(*(Path(argument).resolve() for argument in sys.argv[1:]))
