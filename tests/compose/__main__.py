"""Runs the checks in containers whose names start with the argument. scripts/compose-test starts this."""

import signal
import sys
import time
from contextlib import ExitStack

from checks import CHECKS
from containers import Project, Site


def main(name):
    cluster = Project(name, "docker-compose.yml", SHINCHAKU_PORT="0")
    remote = Project(f"{name}-remote", "deploy/fetcher.yml", SHINCHAKU_ALLOW_PRIVATE="true")
    site = Site(f"{name}-site")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as cleanup:
        for part in [cluster, remote, site]:
            cleanup.callback(part.remove)
        site.start()
        for check in CHECKS:
            began = time.monotonic()
            try:
                check(cluster, site, remote)
            except Exception:
                print(f"{cluster.logs(30)}{remote.logs(30)}compose {check.__name__} ... FAILED", flush=True)
                raise
            print(f"compose {check.__name__} ... ok ({time.monotonic() - began:.0f} s)", flush=True)
    print(f"compose: {len(CHECKS)} passed, 0 failed")


if __name__ == "__main__":
    main(sys.argv[1])
