"""The manual's commands for scaling and for remote fetchers, in a scratch checkout and with `config` for `up`."""

import json
import os
import re
import shutil
import tempfile
from pathlib import Path
from typing import Any

from containers import TOP, run


def services_after(settings: str, *markers: str) -> dict[str, Any]:
    """What Compose would run after the manual's blocks that hold these words, given a .env with these settings."""
    blocks = re.findall(r"```sh\n(.*?)```", (TOP / "docs/compose.md").read_text(), re.DOTALL)
    with tempfile.TemporaryDirectory(prefix="checkout-") as checkout:
        shutil.copy(TOP / "docker-compose.yml", checkout)
        shutil.copytree(TOP / "deploy", Path(checkout, "deploy"))
        Path(checkout, ".env").write_text(settings)
        for marker in markers:
            block = next(block for block in blocks if marker in block)
            script = block.replace("docker compose up -d", f"{os.environ['COMPOSE']} config --format json")
            env = {name: os.environ[name] for name in ["PATH", "HOME"]}
            config = run("sh", "-ec", f'cd "$0"\n{script}', checkout, env=env).stdout
    return json.loads(config)["services"]


def scaling_and_open_ports_hold_in_either_order(*_: object) -> None:
    for markers in [("FETCHERS=", "open-ports"), ("open-ports", "FETCHERS=")]:
        services = services_after("", *markers)
        assert services["fetcher"]["deploy"]["replicas"] == 4, markers
        assert services["rabbitmq"]["ports"] and services["redis"]["ports"], markers


def a_remote_fetcher_reads_the_checkouts_env(*_: object) -> None:
    services = services_after("SHINCHAKU_CONTACT=ops@example.com\n", "deploy/fetcher.yml")
    assert list(services) == ["fetcher"], services
    assert services["fetcher"]["environment"]["SHINCHAKU_CONTACT"] == "ops@example.com", services
