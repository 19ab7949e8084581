"""Tests the audit trail, nodes' down time and load, and a health check that may not resume a node."""
import json
import re

import pytest

from harness import wait_until
from web import Server

CONFIG = "ClusterName=lab\nNodeName=n[1-2] CPUs=2\n"


@pytest.fixture
def c(make_cluster):
    return make_cluster(CONFIG).up()


def trail(cluster, *options):
    return [json.loads(line) for line in cluster.run("rota", "audit", "--json", *options).splitlines()]


def summary(cluster, *options):
    return [(record["action"], record["target"], record["details"]) for record in trail(cluster, *options)]


def events(cluster, *words):
    listing = cluster.run("sacctmgr", "-nP", "show", "event", "format=NodeName,State,Reason", *words)
    return listing.splitlines()


def test_changes_are_recorded_once_and_survive_a_crash(c):
    c.run("sacctmgr", "-i", "add", "account", "optics", "GrpJobs=7")
    c.run("sacctmgr", "-i", "modify", "account", "optics", "set", "GrpJobs=8", "GrpTRES=cpu=4")
    job = c.submit("--hold", "--wrap", "true")
    c.run("scancel", job)
    secret = re.search(r"rota_\w{64}", c.run("rota", "api-token"))[0]
    c.kill("controller")
    c.up()
    assert summary(c, "--topic=account")[1:] == [("modify", "optics", "GrpJobs=8 (was 7) GrpTRES=cpu=4")]
    assert summary(c, "--topic=job") == [("cancel", str(job), "jobs_affected=1")]
    assert trail(c, "--topic=token") and secret not in c.run("rota", "audit")
    assert not trail(c, "--since=now+1hour") and not trail(c, "--until=now-1hour")
    assert c.run("sacctmgr", "-nP", "show", "txn", "format=Action,Where").splitlines() == [
        "Add Accounts|optics", "Modify Accounts|optics"]
    assert "no topic" in c.refusal("rota", "audit", "--topic=nothing", status=2)


def test_refusals_are_recorded_and_users_read_only_their_own(users, c):
    alice, bob = (c.as_user(user) for user in users)
    job = bob.submit("--hold", "--wrap", "true")
    alice.refusal("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=mine")
    alice.attempt("scancel", job)
    alice.refusal("sbatch", "-c", "99", "--wrap", "true")
    refused = trail(c, "--refused", "--user", users[0].pw_name)
    assert [(record["action"], record["from"]) for record in refused] == [
        ("drain", "local"), ("cancel", "local"), ("submit", "local")]
    assert trail(alice) == refused and not trail(bob)
    assert "operator" in bob.refusal("rota", "audit", "--user", users[0].pw_name)


def test_a_node_is_down_from_the_end_of_its_last_job_until_it_is_resumed(c):
    def down_seconds():
        return int(c.run("sreport", "-nP", "-t", "seconds", "cluster", "Utilization", "Start=now-1hour",
                         "End=now+1hour", "Format=Down"))

    job = c.submit("-w", "n1", "--wrap", "sleep 600")
    c.wait_state(job, "RUNNING")
    c.run("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=fan noise")
    assert not events(c) and down_seconds() == 0
    c.run("scancel", job)
    assert wait_until(lambda: events(c)) == ["n1|DRAIN|fan noise"]
    wait_until(lambda: down_seconds() > 0)
    c.kill("controller")
    c.up()
    c.run("scontrol", "update", "NodeName=n1", "State=RESUME")
    assert [action for action, _, _ in summary(c, "--topic=node-state")] == ["draining", "drained", "up"]
    assert "Unknown" not in c.run("sacctmgr", "show", "event") and not events(c, "Nodes=n2")


def test_every_listing_has_the_load(c):
    wait_until(lambda: re.fullmatch(r"\d+\.\d\d \d+", c.run("sinfo", "-hn", "n1", "-o", "%O %e").strip()))
    assert re.search(r"CPULoad=\d.*FreeMem=\d", c.run("scontrol", "-o", "show", "node", "n1"))
    assert json.loads(c.run("scontrol", "--json", "show", "node", "n1"))["nodes"][0]["free_mem"]["set"]
    assert re.search(r"^n1 .* \d+\.\d+ ", c.run("qhost"), re.M)
    assert "loadave=" in c.run("pbsnodes", "n1")
    with Server(c) as server:
        assert server.get("/nodes")["nodes"][0]["free_memory_bytes"] > 0


def test_a_site_can_keep_a_passing_check_from_resuming_a_node(make_cluster):
    c = make_cluster("")
    check = c.root / "check"
    check.write_text(f"#!/bin/sh\ncd {c.work}\n[ -e mended ] && echo >>passes || ! echo hot\n")
    check.chmod(0o755)
    c.config.write_text(f"NodeName=n1 CPUs=1\nHealthCheckProgram={check}\nHealthCheckInterval=1\n"
                        "HealthCheckResumes=NO\n")
    c.up()
    wait_until(lambda: events(c))
    passes = c.work / "passes"
    passes.touch()
    (c.work / "mended").touch()
    wait_until(lambda: len(passes.read_text()) >= 3)
    assert c.run("sinfo", "-hR", "-o", "%E").strip() == "hot"
    c.run("scontrol", "update", "NodeName=n1", "State=RESUME")
    c.wait_node("n1", "idle")


def test_a_record_names_the_node_that_the_command_came_from(make_cluster):
    c = make_cluster()
    c.listen()
    c.join("far").attempt("scontrol", "update", "NodeName=ALL", "State=DRAIN", "Reason=test")
    # The harness has drained the controller's host first.
    assert [record["from"] for record in trail(c, "--topic=node")] == ["local", "far(127.0.0.1)"]
