"""A node that a user joins may claim to be of any size, so the node counts for that user alone."""
import re

import pytest

from harness import free_address, wait_until
from web import Server

LISTINGS = (["sinfo", "-N", "-o", "%N %c"], ["sinfo", "-o", "%C"], ["sinfo", "--json"], ["qhost"],
            ["qstat", "-f"], ["scontrol", "show", "nodes"], ["scontrol", "show", "partition"],
            ["pbsnodes", "-a"], ["rota", "status"])
SIGNS = re.compile(r"\babig\b|\b500[02]\b")


@pytest.fixture
def head(users, make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=2\n").up("--listen", free_address())
    cluster.as_user(users[0]).join("abig", "--cpus=5000")
    return cluster


def test_only_its_owner_finds_it_in_listings(head, users):
    alice, bob = (head.as_user(user) for user in users)
    for command in LISTINGS:
        assert SIGNS.search(alice.run(*command)), command
        assert not any(SIGNS.search(other.run(*command)) for other in (bob, head)), command
    assert "CPUTot=5000" in head.run("scontrol", "show", "node", "abig"), "an operator may ask for it by name"
    assert "abig" in head.run("rota", "members")
    assert bob.attempt("scontrol", "show", "node", "abig").returncode
    with Server(head) as server:
        assert server.get("/overview")["cpus"]["total"] == 2
        assert not SIGNS.search(server.call("/metrics").body.decode())
        assert server.get("/overview", token=alice.run("rota", "api-token"))["cpus"]["total"] == 5002


def test_other_users_requests_are_judged_without_it(head, users):
    bob = head.as_user(users[1])
    for cpus in 100, 6000:
        assert "offers it at most 2;" in bob.refusal("sbatch", "-c", cpus, "--wrap", "true")
    head.run("sacctmgr", "-i", "modify", "account", "root", "set", "MaxTRES=cpu=2")
    head.wait_state(bob.submit("--exclusive", "--wrap", head.gate), "RUNNING")
    why = bob.run("rota", "why", bob.submit("--wrap", "true"))
    assert "n1" in why and not SIGNS.search(why)


def test_what_runs_there_is_in_nobody_elses_reports_or_share(head, users):
    alice, bob = (head.as_user(user) for user in users)
    job = alice.submit("-c", "5000", "--wrap", head.gate)

    def cpu_seconds(viewer):
        line = viewer.run("sreport", "-nP", "-t", "seconds", "cluster", "utilization", "start=now-1hour",
                          "end=now+1hour", "format=allocated")
        return int(line)

    wait_until(lambda: cpu_seconds(alice) >= 5000)
    head.open_gate()
    head.wait_done(job)
    assert cpu_seconds(bob) == cpu_seconds(head) == 0
    assert set(bob.run("sshare", "-anP", "-o", "RawUsage").split()) == {"0"}
    assert users[0].pw_name in alice.run("rota", "report")
    assert users[0].pw_name not in bob.run("rota", "report")
    with Server(head) as server:
        assert not any(server.get("/overview")["cpus"]["series"])
