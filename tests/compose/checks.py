"""What an operator does with the compose files, in order. Each check goes on from where the last one left off."""

import http.client
import itertools
import json
import secrets

from containers import docker, eventually, inspect
from manual import a_remote_fetcher_reads_the_checkouts_env, scaling_and_open_ports_hold_in_either_order

HOST_DELAY = 0.5
BUSY = [f"/busy{n}" for n in range(18)]
HELD = [f"/held/{n}" for n in range(4)]


def titles(cluster, prefix):
    return sorted(entry["title"] for entry in cluster.shinchaku("entries") if entry["title"].startswith(prefix))


def published(paths, items):
    return sorted(f"{path} {n}" for path in paths for n in range(items))


def watch(cluster, site, paths):
    cluster.shinchaku("import", "/dev/stdin", feed="".join(f"{site.url(path)}\n" for path in paths))


def worker_name(container):
    return f"{container['Config']['Hostname']}:1"


def it_builds_and_comes_up_with_no_settings(cluster, site, remote):
    cluster.up()
    status = cluster.shinchaku("status")[0]
    assert (status["sources"], status["entries"]) == (0, 0), status
    eventually(
        "status shows the four workers",
        lambda: len({worker["role"] for worker in cluster.shinchaku("status")[0]["workers"] if worker["alive"]}) == 4,
    )


def a_data_folder_is_moved_in(cluster, site, remote):
    def once(script, feed):
        return cluster.compose("run", "--rm", "-T", "updater", "sh", "-ec", script, feed=feed)

    old = once(
        """export SHINCHAKU_DATA_DIR=/tmp/old && unset SHINCHAKU_DATABASE_URL
        shinchaku add inbox --kind push >&2 && shinchaku push inbox >&2
        shinchaku entries --json >&2 && tar -c -C /tmp/old .""",
        b'{"id": "moved", "title": "Moved"}',
    )
    entry = next(json.loads(line) for line in old.stderr.splitlines() if line.startswith(b"{"))
    cluster.compose("stop", "updater")
    once(
        """mkdir /tmp/old && tar -x -C /tmp/old &&
        shinchaku move-database --database-url sqlite:///tmp/old/shinchaku.db "$SHINCHAKU_DATABASE_URL" """,
        old.stdout,
    )
    cluster.up()
    assert cluster.shinchaku("entries") == [entry]


def a_backup_is_restored(cluster, site, remote):
    def postgres(command, feed):
        return cluster.compose("exec", "-T", "postgres", *command.split(), feed=feed).stdout

    entries = cluster.shinchaku("entries")
    backup = postgres("pg_dump -U shinchaku --format custom", b"")
    cluster.shinchaku("remove", "inbox")
    assert cluster.shinchaku("entries") == []
    cluster.compose("stop", "updater")
    postgres("pg_restore -U shinchaku --clean --if-exists --single-transaction --dbname shinchaku", backup)
    cluster.up()
    assert cluster.shinchaku("entries") == entries
    cluster.shinchaku("remove", "inbox")


def a_source_added_with_exec_gives_entries(cluster, site, remote):
    site.join(cluster)
    # A private address is allowed when it is typed as one, and not when a name leads to it.
    source = cluster.shinchaku("add", f"http://{cluster.address(inspect(site.name))}:8000/first")[0]
    assert titles(cluster, "/") == published(["/first"], 3)
    refusal = cluster.shinchaku("add", site.url("/named"), check=False)[0]
    assert refusal["error"]["reason"] == "private_address", refusal
    cluster.shinchaku("pause", source["id"])


def nothing_runs_as_root(cluster, site, remote):
    containers = cluster.containers()
    assert len(containers) == 7
    for container in containers:
        users = [line.split()[1] for line in docker("top", container["Id"], "-o", "pid,uid").splitlines()[1:]]
        assert users and "0" not in users, (container["Name"], users)


def only_the_updater_is_published_and_only_on_loopback(cluster, site, remote):
    ports = cluster.published()
    assert {port: address for port, (address, _) in ports.items()} == {"7180/tcp": "127.0.0.1"}, ports
    for path, status in [("/readyz", 200), ("/api/v1/entries", 401)]:
        connection = http.client.HTTPConnection(*ports["7180/tcp"], timeout=60)
        connection.request("GET", path)
        assert connection.getresponse().status == status, path


def three_fetchers_keep_a_hosts_pause_between_them(cluster, site, remote):
    cluster.variables |= {
        "SHINCHAKU_ALLOW_PRIVATE": "true",
        "SHINCHAKU_HOST_DELAY": f"{HOST_DELAY * 1000:.0f}ms",
        "SHINCHAKU_LEASE": "30s",
    }
    cluster.up("--scale", "fetcher=3")
    earlier = len(site.log())
    watch(cluster, site, BUSY)
    eventually("all feeds are stored", lambda: titles(cluster, "/busy") == published(BUSY, 3))

    log = site.log()[earlier:]
    assert {line["from"] for line in log} == {cluster.address(fetcher) for fetcher in cluster.containers("fetcher")}
    assert [line["event"] for line in log] == ["request", "answer"] * (len(log) // 2), "requests overlapped"
    pauses = [b["at"] - a["at"] for a, b in itertools.pairwise(log) if b["event"] == "request"]
    # Redis counts in whole milliseconds.
    assert min(pauses) >= HOST_DELAY - 0.002, pauses


def the_others_finish_the_work_of_a_fetcher_that_is_cut_off(cluster, site, remote):
    site.hold()
    watch(cluster, site, HELD)
    request = eventually("a fetcher is at work", lambda: [line for line in site.log() if line["path"] in HELD])[0]
    fetcher = next(each for each in cluster.containers("fetcher") if cluster.address(each) == request["from"])
    docker("network", "disconnect", cluster.network, fetcher["Id"])
    site.release()

    eventually("all feeds are stored", lambda: titles(cluster, "/held") == published(HELD, 3))
    polls = cluster.shinchaku("log", site.url(request["path"]))
    finisher = next(poll["fetcher"] for poll in polls if poll["outcome"] == "new")
    assert finisher in {worker_name(each) for each in cluster.containers("fetcher")} - {worker_name(fetcher)}, polls

    def is_ready():
        return inspect(fetcher["Id"])["State"]["Health"]["Status"] == "healthy"

    eventually("it reads unhealthy", lambda: not is_ready())
    docker("network", "connect", cluster.network, fetcher["Id"])
    eventually("it has come back by itself", is_ready)
    assert inspect(fetcher["Id"])["RestartCount"] == 0


def down_and_up_loses_nothing(cluster, site, remote):
    def kept():
        token = cluster.compose("exec", "-T", "updater", "cat", "token").stdout
        return token, [source["id"] for source in cluster.shinchaku("sources")], cluster.shinchaku("entries")

    before = kept()
    assert len(before[2]) == 3 * (1 + len(BUSY) + len(HELD))
    site.leave(cluster)
    cluster.compose("stop")
    exits = {container["Name"]: container["State"]["ExitCode"] for container in cluster.containers()}
    assert set(exits.values()) == {0}, exits
    cluster.compose("down")
    site.publish(4)
    cluster.up()
    site.join(cluster)
    assert kept() == before
    assert cluster.shinchaku("poll", site.url(BUSY[0]))[0]["new"] == 1
    newer = cluster.shinchaku("entries", "--after", before[2][-1]["cursor"])
    assert [entry["title"] for entry in newer] == [f"{BUSY[0]} 3"], newer


def ports_are_not_opened_without_passwords(cluster, site, remote):
    cluster.files.append("deploy/open-ports.yml")
    cluster.variables |= {"CLUSTER_ADDRESS": site.host_address(), "RABBITMQ_PORT": "0", "REDIS_PORT": "0"}
    for given, missing in itertools.permutations(["RABBITMQ_PASSWORD", "REDIS_PASSWORD"]):
        cluster.variables |= {given: secrets.token_hex(16), missing: ""}
        refusal = cluster.compose("up", "--detach", check=False)
        assert refusal.returncode != 0 and "set it in .env" in refusal.stderr, refusal
    assert list(cluster.published()) == ["7180/tcp"]
    refusal = remote.compose("up", "--detach", check=False)
    assert refusal.returncode != 0 and "of the cluster" in refusal.stderr, refusal


def a_fetcher_on_another_network_needs_only_two_urls(cluster, site, remote):
    passwords = {name: secrets.token_hex(16) for name in ["RABBITMQ_PASSWORD", "REDIS_PASSWORD"]}
    cluster.variables |= passwords
    cluster.up("--scale", "fetcher=0")
    ports = cluster.published()
    assert sorted(ports) == ["5672/tcp", "6379/tcp", "7180/tcp"], ports

    def connect_with(rabbitmq, redis):
        remote.variables |= {
            "SHINCHAKU_AMQP_URL": f"amqp://shinchaku:{rabbitmq}@{':'.join(ports['5672/tcp'])}/%2f",
            "SHINCHAKU_REDIS_URL": f"redis://:{redis}@{':'.join(ports['6379/tcp'])}",
        }

    # The default password, with which the volumes were made, opens nothing now.
    connect_with("shinchaku", "shinchaku")
    remote.compose("up", "--detach")
    eventually("RabbitMQ has refused it", lambda: "invalid credentials" in cluster.logs())

    connect_with(*passwords.values())
    remote.up()
    site.join(remote)
    source = cluster.shinchaku("add", site.url("/remote"))[0]
    assert source["last_poll"]["fetcher"] == worker_name(remote.containers()[0]), source
    assert titles(cluster, "/remote") == published(["/remote"], 4)
    status = cluster.shinchaku("status")[0]
    assert status["dead"] == 0, status
    shown = f"{cluster.logs()}{remote.logs()}{status}"
    assert not any(password in shown for password in passwords.values())


CHECKS = [
    scaling_and_open_ports_hold_in_either_order,
    a_remote_fetcher_reads_the_checkouts_env,
    it_builds_and_comes_up_with_no_settings,
    a_data_folder_is_moved_in,
    a_backup_is_restored,
    a_source_added_with_exec_gives_entries,
    nothing_runs_as_root,
    only_the_updater_is_published_and_only_on_loopback,
    three_fetchers_keep_a_hosts_pause_between_them,
    the_others_finish_the_work_of_a_fetcher_that_is_cut_off,
    down_and_up_loses_nothing,
    ports_are_not_opened_without_passwords,
    a_fetcher_on_another_network_needs_only_two_urls,
]
