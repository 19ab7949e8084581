"""Tests a standby controller on PostgreSQL, between hosts in network namespaces."""
import collections
import os
import random
import signal
import threading
import time

import pytest

import postgres
from harness import wait_until


class Site:
    """A database, two controllers, a compute node and a login node, each on a host of its own."""

    def __init__(self, network, make_cluster, database, settings=""):
        self.database = database
        config = f"StateDatabase={database.new_database()}?password=s3cret\n{settings}"
        self.first = make_cluster(config, host=network.add_host("first"))
        self.second = self.first.machine("second", network.add_host("second"))
        self.controllers = self.first, self.second
        self.first.listen("--advertise", f"{self.first.host.address},{self.second.host.address}")
        self.second.up("--standby", "--config", self.first.config, "--listen", self.second.host.address)
        self.node = self.first.join("far", "--cpus=8", host=network.add_host("far"))
        self.login = self.first.join("door", "--login", host=network.add_host("door"))

    def leader(self):
        """Returns the leader, once the leader has a standby and the login node has found the leader."""
        def find():
            status = self.login.attempt("rota", "status").stdout
            leaders = [each for each in self.controllers if f" on {each.host.name}," in status]
            return "Standby" in status and leaders[0]
        return wait_until(find, "a leader with a standby")

    def wait_leader(self, controller):
        wait_until(lambda: controller.attempt("rota", "status").stdout.startswith("Cluster"), "the takeover")

    def other(self, controller):
        return self.second if controller is self.first else self.first

    def kill_leader(self):
        leader = self.leader()
        leader.kill("controller")
        self.wait_leader(self.other(leader))
        leader.run("rota", "up")

    def pause_leader(self):
        leader = self.leader()
        os.kill(leader.pid("controller"), signal.SIGSTOP)
        try:
            self.wait_leader(self.other(leader))
            wait_until(lambda: "*" not in self.other(leader).run("sinfo", "-hn", "far", "-o", "%T"))
        finally:
            os.kill(leader.pid("controller"), signal.SIGCONT)

    def cut_off_leader(self):
        leader = self.leader()
        leader.host.cut_off()
        try:
            self.wait_leader(self.other(leader))
        finally:
            leader.host.heal()

    def restart_database(self):
        self.leader()
        self.database.stop("immediate")
        self.database.start()


@pytest.fixture
def database(network):
    if not postgres.BIN:
        pytest.skip("PostgreSQL is not installed")
    server = postgres.Postgres(network.add_host("database"))
    yield server
    server.close()


def inject_faults(site, faults):
    """Causes the faults under a stream of submissions, and returns the longest wait during each fault."""
    accepted, answers, done = [], [], threading.Event()

    def submit():
        while not done.wait(0.05):
            result = site.login.attempt("sbatch", "--parsable", "-o/dev/null",
                                        "--wrap", "echo $SLURM_JOB_ID >> ran")
            accepted.append(result.stdout.strip() or result.stderr)
            answers.append(time.monotonic())

    script = f"echo up; {site.first.gate}; exit 3"
    riders = [machine.start("sbatch", "--wait", "-o", f"wait{number}", "--wrap", script)
              for number, machine in enumerate((site.first, site.second, site.login))]
    for number in range(3):
        site.first.wait_text(f"wait{number}")
    riders += [machine.start("srun", "sh", "-c", script) for machine in (site.first, site.login)]
    assert [srun.stdout.readline() for srun in riders[3:]] == ["up\n", "up\n"]
    stream = threading.Thread(target=submit)
    stream.start()
    gaps = []
    try:
        for fault in faults:
            wait_until(lambda: answers)
            since = len(answers) - 1
            fault()
            count = len(answers)
            wait_until(lambda: len(answers) > count + 2)
            gaps.append((fault.__name__, max(b - a for a, b in zip(answers[since:], answers[since + 1:]))))
    finally:
        done.set()
        stream.join()

    site.leader()
    site.first.open_gate()
    for rider in riders:
        errors = rider.communicate()[1]
        assert rider.returncode == 3, errors
    wait_until(lambda: not site.login.run("squeue", "-h"))
    assert collections.Counter(site.first.wait_text("ran").split()) == collections.Counter(accepted)
    assert [site.first.wait_text(f"wait{number}") for number in range(3)] == ["up\n"] * 3
    return gaps


def test_jobs_and_commands_ride_through_a_killed_and_a_paused_leader(database, network, make_cluster):
    site = Site(network, make_cluster, database)
    shown = site.second.run("rota", "status") + site.second.run("scontrol", "show", "config")
    assert "stands by" in shown and "s3cret" not in shown
    assert "one of those" in site.first.machine("third", site.node.host).refusal(
        "rota", "up", "--standby", "--config", site.first.config, "--listen", site.node.host.address)
    # The first host's own agent has to follow the leader too.
    site.first.run("scontrol", "update", "NodeName=first", "State=RESUME")
    inject_faults(site, [site.kill_leader, site.pause_leader])
    assert site.second.run("srun", "-w", "first", "hostname") == "first"


@pytest.mark.slow
def test_twenty_faults_lose_nothing_and_run_nothing_twice(database, network, make_cluster):
    site = Site(network, make_cluster, database)
    faults = 5 * [site.kill_leader, site.pause_leader, site.cut_off_leader, site.restart_database]
    random.Random(1).shuffle(faults)
    for name, gap_s in sorted(inject_faults(site, faults)):
        print(f"{name}: no submission was answered for {gap_s:.1f} s")


def test_while_the_database_is_away_jobs_go_on_and_submissions_fail_clearly(database, network, make_cluster):
    head = make_cluster("", host=network.add_host("head")).up()
    head.config.write_text(f"SlurmdTimeout=3\nStateDatabase={database.new_database()}\n")
    assert "StateDatabase cannot change" in head.refusal("scontrol", "reconfigure")
    head.run("rota", "down")
    assert "rota restore" in head.refusal("rota", "up")
    head.run("rota", "restore", head.dir / "rota.db")
    job = head.up().submit("--wrap", f"echo up; {head.gate}; echo ended")
    head.wait_text(f"slurm-{job}.out")

    database.stop("immediate")
    wait_until(lambda: "stands by" in head.attempt("rota", "status").stdout)
    assert "database" in head.refusal("sbatch", "--wrap", "true")
    head.open_gate()
    wait_until(lambda: "ended" in head.wait_text(f"slurm-{job}.out"))
    patient = head.start("sbatch", "--wait", "--wrap", "true")
    database.start()
    errors = patient.communicate()[1]
    assert patient.returncode == 0 or "no controller can be reached" in errors
    wait_until(lambda: head.attempt("squeue").returncode == 0)
    head.wait_state(job, "COMPLETED")
