"""Docker, Compose projects, and the container of the site."""

import json
import os
import shlex
import subprocess
import time
from pathlib import Path

HERE = Path(__file__).resolve().parent
TOP = HERE.parent.parent
# Only a failing check waits this many seconds.
PATIENCE = 240
# What Docker and the build need of the environment. Nothing else reaches the compose files.
PASSED_ON = {"PATH", "HOME", "XDG_RUNTIME_DIR", "CARGO_PROFILE"}


def run(*command, env=None, feed="", check=True, timeout=PATIENCE):
    """The output is bytes if `feed` is, and else text."""
    text = isinstance(feed, str)
    done = subprocess.run(
        command, cwd=TOP, env=env, input=feed, capture_output=True, text=text, timeout=timeout, check=False
    )
    assert not check or done.returncode == 0, f"{shlex.join(command)} failed:\n{done.stdout}{done.stderr}"
    return done


def docker(*arguments):
    return run("docker", *arguments).stdout


def inspect(name):
    return json.loads(docker("inspect", name))[0]


def json_lines(text):
    return [json.loads(line) for line in text.splitlines()]


def eventually(what, look):
    """Looks again and again until there is something, and returns it."""
    deadline = time.monotonic() + PATIENCE
    while not (found := look()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.5)
    return found


class Project:
    """One machine's compose files, run with no .env."""

    def __init__(self, name, file, **variables):
        self.name, self.files, self.variables = name, [file], variables
        self.network = f"{name}_default"

    def compose(self, *arguments, **options):
        env = {k: v for k, v in os.environ.items() if k in PASSED_ON or k.startswith("DOCKER_") or k.endswith("_IMAGE")}
        command = [*shlex.split(os.environ["COMPOSE"]), "--project-name", self.name, "--env-file", os.devnull]
        command += [f"--file={file}" for file in self.files]
        return run(*command, *arguments, env=env | self.variables, **options)

    def up(self, *arguments):
        self.compose("up", "--detach", *arguments, timeout=3600)
        eventually(
            f"all of {self.name} is healthy",
            lambda: all(container["State"]["Health"]["Status"] == "healthy" for container in self.containers()),
        )

    def owned(self, kind, *options):
        return docker(kind, "ls", "-q", f"--filter=label=com.docker.compose.project={self.name}", *options).split()

    def containers(self, service=None):
        only = [f"--filter=label=com.docker.compose.service={service}"] if service else []
        ids = self.owned("container", "--all", *only)
        return json.loads(docker("inspect", *ids)) if ids else []

    def address(self, container):
        return container["NetworkSettings"]["Networks"][self.network]["IPAddress"]

    def published(self):
        """The address and port on the host, for each port of a container that has one."""
        return {
            port: (binding["HostIp"], binding["HostPort"])
            for container in self.containers()
            for port, bindings in container["NetworkSettings"]["Ports"].items()
            for binding in bindings or []
        }

    def logs(self, lines="all"):
        logs = ((c["Name"], run("docker", "logs", f"--tail={lines}", c["Id"])) for c in self.containers())
        return "".join(f"--- {name}\n{log.stdout}{log.stderr}" for name, log in logs)

    def shinchaku(self, *arguments, **options):
        """The records that a command prints in the updater's container."""
        return json_lines(self.compose("exec", "-T", "updater", "shinchaku", "--json", *arguments, **options).stdout)

    def remove(self):
        """Goes by labels, since compose files do not load while a variable that they demand is missing."""
        for kind, listing, removal in [("container", ["--all"], ["-fv"]), ("volume", [], []), ("network", [], [])]:
            if names := self.owned(kind, *listing):
                docker(kind, "rm", *removal, *names)


class Site:
    """web.py, as http://site:8000 on the networks that it has joined."""

    def __init__(self, name):
        self.name = name

    def start(self):
        """Its own network keeps it up while the projects' networks come and go."""
        docker("network", "create", self.name)
        command = [os.environ["PYTHON_IMAGE"], "python3", "-c", (HERE / "web.py").read_text()]
        docker("run", "--detach", "--user=nobody", f"--name={self.name}", f"--network={self.name}", *command)

    def host_address(self):
        """An address of the host that only containers reach."""
        return inspect(self.name)["NetworkSettings"]["Networks"][self.name]["Gateway"]

    def join(self, project):
        docker("network", "connect", "--alias=site", project.network, self.name)

    def leave(self, project):
        docker("network", "disconnect", project.network, self.name)

    def url(self, path):
        return f"http://site:8000{path}"

    def publish(self, items):
        docker("exec", self.name, "sh", "-c", f"echo {items} >/tmp/next && mv /tmp/next /tmp/items")

    def hold(self):
        docker("exec", self.name, "touch", "/tmp/hold")

    def release(self):
        docker("exec", self.name, "rm", "/tmp/hold")

    def log(self):
        return json_lines(docker("logs", self.name))

    def remove(self):
        run("docker", "rm", "-fv", self.name, check=False)
        run("docker", "network", "rm", self.name, check=False)
