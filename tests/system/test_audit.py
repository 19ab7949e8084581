"""Tests the audit trail, nodes' down time and load, and a health check that may not resume a node."""
import json
import os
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


def test_a_backup_holds_the_trail(c):
    c.run("sacctmgr", "-i", "add", "account", "optics")
    before = trail(c, "--topic=account")
    c.run("rota", "backup", c.root / "backup")
    c.run("rota", "down")
    for file in c.dir.glob("rota.db*"):
        file.unlink()
    c.run("rota", "restore", c.root / "backup")
    c.up()
    assert before and trail(c, "--topic=account") == before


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


def test_maintenance_counts_once_as_planned_down_time(c):
    def seconds():
        return [int(each) for each in c.run("sreport", "-nP", "-t", "seconds", "cluster", "Utilization",
                                            "Start=2020-01-01", "End=now+1hour",
                                            "Format=Down,PlannedDown,Reported").split("|")]

    for name, start in ("now", "now"), ("again", "now"), ("later", "now+1day"):
        c.run("scontrol", "create", "reservation", f"ReservationName={name}", f"StartTime={start}",
              "Duration=60", "Nodes=n1", "Users=root", "Flags=MAINT")
    c.run("scontrol", "update", "NodeName=n1", "State=DOWN", "Reason=repair")
    c.kill("controller")
    c.up()
    wait_until(lambda: seconds()[1] >= 2)
    c.run("scontrol", "update", "NodeName=n1", "State=RESUME")
    for name in "now", "again":
        c.run("scontrol", "delete", f"ReservationName={name}")
    down, planned, reported = seconds()
    assert down == 0 and events(c) == ["n1|DOWN|repair"]
    wait_until(lambda: seconds()[2] > reported + 2)
    assert seconds()[1] == planned


def test_settings_are_recorded_in_users_terms(c):
    c.run("scontrol", "create", "reservation", "ReservationName=class", "StartTime=2099-01-02T12:00:00",
          "Duration=90", "Nodes=n1", "Users=root")
    assert re.fullmatch(r"StartTime=2099-01-0\dT[\d:]{8}Z Duration=01:30:00 Nodes=n1 Uids=0",
                        summary(c, "--topic=reservation")[0][2])
    job = c.submit("--hold", "--time=5", "--wrap", "true")
    for setting, recorded in [("TimeLimit=90", "TimeLimit=01:30:00"), ("TimeLimit=-5", "TimeLimit=-00:05:00"),
                              ("MinMemoryNode=10", "MemoryFor=node Memory=10M"), ("Nice=0", "Nice="),
                              ("Dependency=singleton", "Dependency=singleton"),
                              ('Comment=a" Nice="1', r'Comment="a\" Nice=\"1"')]:
        c.run("scontrol", "update", f"JobId={job}", setting)
        assert summary(c, "--topic=job")[-1][2] == f"jobs_affected=1 {recorded}"


def test_every_listing_has_the_load(c):
    wait_until(lambda: re.fullmatch(r"\d+\.\d\d \d+", c.run("sinfo", "-hn", "n1", "-o", "%O %e").strip()))
    assert re.search(r"CPULoad=\d.*FreeMem=\d", c.run("scontrol", "-o", "show", "node", "n1"))
    assert json.loads(c.run("scontrol", "--json", "show", "node", "n1"))["nodes"][0]["free_mem"]["set"]
    assert re.search(r"^n1 .* \d+\.\d+ ", c.run("qhost"), re.M)
    assert "loadave=" in c.run("pbsnodes", "n1")
    with Server(c) as server:
        assert server.get("/nodes")["nodes"][0]["free_memory_bytes"] > 0
        page = server.call("/metrics").body.decode()
    metrics = dict(re.findall(r'^rota_node_(\w+)\{node="n1"\} (.+)$', page, re.M))
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    assert re.fullmatch(r"\d+(\.\d+)?", metrics["load"])
    assert 2**20 < int(metrics["free_memory_bytes"]) <= total
    assert 2**20 < int(metrics["available_memory_bytes"]) <= total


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
