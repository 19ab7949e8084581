"""Tests a PostgreSQL server that hangs in various ways, and a server that is behind a pooler."""
import contextlib
import os
import re
import signal
from pathlib import Path

import pytest

import postgres
from harness import TIMEOUT_S, free_address, process_state, paused, wait_until
from test_abandoned import abandon

CAUSE = "synchronous replica"


@pytest.fixture
def cluster(server, make_cluster):
    """Gives a cluster that has not been started. Commits are unblocked before the cluster is stopped."""
    yield make_cluster(f"StateDatabase={server.new_database()}\nSlurmdTimeout=6\nNodeName=n1 CPUs=4\n")
    server.await_replica("")


def test_a_commit_that_hangs_is_reported_as_in_doubt_and_may_still_succeed(server, cluster):
    cluster.up()
    held = cluster.submit("--hold", "--wrap", "true")
    server.await_replica("away")
    commands = [cluster.start("sbatch", "--hold", "-J", "doubtful", "--wrap", "true"),
                cluster.start("scancel", held)]
    wait_until(lambda: CAUSE in cluster.log())
    assert CAUSE in cluster.attempt("rota", "status").stdout
    commands += [cluster.start("sbatch", "-J", "late", "--wrap", "true"), cluster.start("squeue")]
    errors = [command.communicate(timeout=TIMEOUT_S)[1] for command in commands]
    assert all(command.returncode for command in commands)
    assert all(CAUSE in error and "nothing was changed" not in error for error in errors), errors
    assert "may or may not be queued" in errors[0] or "may still take effect" in errors[0]

    server.await_replica("")
    wait_until(lambda: "can be written again" in cluster.log())
    assert cluster.run("squeue", "-h", "-o", "%j") == "doubtful"
    assert "lost the database" not in cluster.log()


def test_running_jobs_outlast_a_commit_that_hangs_for_longer_than_their_lease(server, cluster):
    cluster.up()
    ticking = cluster.submit(
        "--wrap", "until [ -e gate ]; do echo >> ticks; sleep 0.1; done; srun echo step")
    ending = cluster.submit("--wrap", "echo > began; until [ -e end ]; do sleep 0.1; done; exit 3")
    attended = cluster.start("srun", "sh", "-c", f"echo > attended; {cluster.gate}; echo done")
    for name in "ticks", "began", "attended":
        cluster.wait_text(name)
    server.await_replica("away")
    (cluster.work / "end").touch()
    wait_until(lambda: CAUSE in cluster.log())

    # An agent that dials now must be welcomed, or its jobs would freeze.
    cluster.kill("agent-n1")
    cluster.run("rota", "up")
    ticks = cluster.work / "ticks"
    after_two_leases = ticks.stat().st_size + 120
    wait_until(lambda: ticks.stat().st_size > after_two_leases)
    cluster.open_gate()
    server.await_replica("")

    assert attended.communicate(timeout=TIMEOUT_S)[0] == "done\n" and attended.returncode == 0
    assert cluster.output_of(ticking) == "step\n"
    cluster.wait_done(ending)
    assert cluster.accounted(ticking, "State", "-XD") == ["COMPLETED"]
    assert cluster.accounted(ending, "State,ExitCode", "-XD") == ["FAILED|3:0"]


@contextlib.contextmanager
def stalled_backends(server, url):
    """Stops the server's processes that serve the controller, while the server accepts new connections."""
    pids = server.sql(url, "SELECT pid FROM pg_stat_activity "
                           "WHERE application_name = 'rota' AND datname = current_database()").split()
    assert pids
    with contextlib.ExitStack() as stack:
        for pid in pids:
            stack.enter_context(paused(int(pid)))
        yield


def stalled_queries(server, url):
    """Locks the table of the lead, so that the controller's new connections hang too."""
    return server.locked(url, "leader")


@pytest.mark.parametrize("stall", [stalled_backends, stalled_queries])
def test_a_lone_controller_blames_a_database_that_stalls_and_keeps_jobs_going(server, cluster, stall):
    cluster.up()
    url = re.search("StateDatabase=(.*)", Path(cluster.config).read_text())[1]
    job = cluster.submit("--wrap", "until [ -e gate ]; do echo >> ticks; sleep 0.1; done")
    cluster.wait_text("ticks")
    ticks = cluster.work / "ticks"
    with stall(server, url):
        wait_until(lambda: " hangs: " in cluster.log())
        after_two_leases = ticks.stat().st_size + 120
        assert "hangs" in cluster.refusal("rota", "status")
        assert "hangs" in cluster.refusal("sinfo")
        wait_until(lambda: ticks.stat().st_size > after_two_leases)
    assert "leads the cluster" not in cluster.log()
    cluster.open_gate()
    wait_until(lambda: cluster.attempt("squeue").returncode == 0)
    cluster.wait_done(job)
    assert cluster.accounted(job, "State", "-XD") == ["COMPLETED"]


def test_a_controller_stops_and_refuses_to_start_while_commits_hang(server, cluster):
    cluster.up()
    server.await_replica("away")
    doubtful = cluster.start("sbatch", "--hold", "--wrap", "true")
    wait_until(lambda: CAUSE in cluster.log())
    doubtful.kill()
    doubtful.communicate()
    controller = cluster.pid("controller")
    os.kill(controller, signal.SIGTERM)
    wait_until(lambda: not process_state(controller))
    assert CAUSE in cluster.refusal("rota", "up")
    server.await_replica("")
    cluster.run("rota", "up")
    assert cluster.run("srun", "echo", "served") == "served"


@pytest.mark.parametrize("mode", ["session", "transaction", "statement"])
def test_a_pooler_is_refused_at_the_start(server, make_cluster, mode):
    if not postgres.PGBOUNCER:
        pytest.skip("PgBouncer is not installed")
    direct = server.new_database()
    with server.pooler(mode) as address:
        pooled = direct.replace(server.address, address)
        assert server.sql(pooled, "SELECT 1") == "1"
        cluster = make_cluster(f"StateDatabase={pooled}\n")
        assert "PgBouncer" in cluster.refusal("rota", "up", "--config", cluster.config)
    assert server.sql(direct, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == "0"


def test_a_standby_drops_abandoned_submissions_and_passes_on_the_cause_of_a_hang(server, cluster):
    addresses = [free_address(), free_address()]
    cluster.up("--listen", addresses[0], "--advertise", ",".join(addresses))
    standby = cluster.machine("standby")
    standby.up("--standby", "--config", cluster.config, "--listen", addresses[1])
    standby.run("squeue")
    for machine in standby, cluster:
        with paused(machine.pid("controller")):
            abandon(standby.start("sbatch", "--hold", "--wrap", "true"))
    assert standby.submit("--hold", "--wrap", "true") == 1

    server.await_replica("away")
    assert CAUSE in standby.refusal("sbatch", "--hold", "--wrap", "true")
    server.await_replica("")
    wait_until(lambda: standby.attempt("squeue", "-h", "-o", "%i", "--sort=i").stdout == "1\n2\n")
    assert "lost the database" not in cluster.log()
