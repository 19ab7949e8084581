"""A submission whose sender has hung up makes no job."""
import json
from pathlib import Path

import pytest

import hooks
import web
from harness import paused, wait_until


def abandon(command):
    """Kills the command once it has sent its request and is waiting for the reply."""
    wait_until(lambda: "poll" in Path(f"/proc/{command.pid}/wchan").read_text())
    command.kill()
    command.communicate()


def sbatch(cluster, name):
    return cluster.start("sbatch", "--hold", "-J", name, "--wrap", "true")


def check_no_job_was_made(cluster):
    cluster.submit("--hold", "-J", "next", "--wrap", "true")
    assert cluster.run("squeue", "-h", "-t", "all", "-o", "%i %j") == "1 next"


def test_a_stalled_controller_drops_it(make_cluster):
    cluster = make_cluster().up()
    with paused(cluster.pid("controller")):
        abandon(sbatch(cluster, "lost"))
    check_no_job_was_made(cluster)


@pytest.mark.parametrize("stalled", ["controller", "agent"])
def test_it_is_dropped_on_its_way_from_a_joined_node(make_cluster, stalled):
    head = make_cluster().listen()
    door = head.join("door", "--login", token=head.run("rota", "token", "--trust=admins"))
    with paused(head.pid("controller") if stalled == "controller" else door.pid("agent-door")):
        abandon(sbatch(door, "lost"))
    check_no_job_was_made(door)


def test_it_is_dropped_while_the_hook_runs_or_it_waits_its_turn(make_cluster):
    cluster = hooks.install(make_cluster(""), "SubmitHook").up()
    commands = [sbatch(cluster, f"slow{number}") for number in range(7)]
    wait_until(lambda: len(hooks.seen(cluster)) == 4)
    for command in commands:
        abandon(command)
    cluster.run("squeue")
    cluster.open_gate()
    check_no_job_was_made(cluster)
    assert len(hooks.seen(cluster)) == 5, "the hook ran for a sender that had gone"


def test_it_is_dropped_when_its_sender_used_rest(make_cluster):
    cluster = hooks.install(make_cluster(""), "SubmitHook").up()
    with web.Server(cluster) as server:
        def post(name):
            body = json.dumps({"command": "true", "options": {"job-name": name, "hold": True}})
            link = server.connect()
            link.sendall(f"POST {web.API}/jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n"
                         f"Authorization: Bearer {server.token}\r\n\r\n{body}".encode())
            return link

        with post("slow"):
            wait_until(lambda: hooks.seen(cluster))
            post("queued").close()
        # One token's submissions are handled one at a time, so this request is answered only if both earlier
        # submissions have been dropped.
        assert server.post("/jobs", {"command": "true", "options": {"test-only": True}}).status == 200
        cluster.open_gate()
        check_no_job_was_made(cluster)
