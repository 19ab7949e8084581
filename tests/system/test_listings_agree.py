"""Every listing tells the same story of a node's state, and none lets a job's name reach a terminal raw."""
import json
import re

import pytest

from harness import wait_until
from terminals import Terminal
from web import API, Server

# Each node is named for its state. The columns are the words of sinfo, rota itself, PBS and Grid Engine.
STATES = {
    "idle": ("idle", "idle", "free", ""),
    "mixed": ("mixed", "mixed", "free", ""),
    "full": ("allocated", "allocated", "job-busy", ""),
    "draining": ("draining", "draining", "offline", "d"),
    "drained": ("drained", "drained", "offline", "d"),
    "down": ("down", "down", "down", "d"),
    "silent": ("idle*", "silent", "down", "au"),
    "repair": ("maint", "maintenance", "maintenance", "D"),
}
SLURM, ROTA, PBS, GRID_ENGINE = ({node: words[i] for node, words in STATES.items()} for i in range(4))
NAME = "a\x1b[2Jb\x9bc\x7fd\ae"
CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
IN_PBS = {"ROTA_QSUB_DIALECT": "pbs"}


@pytest.fixture
def cluster(make_cluster):
    cluster = make_cluster(f"NodeName={','.join(STATES)} CPUs=2 RealMemory=1000\n").up()
    for node, cpus in ("mixed", 1), ("full", 2), ("draining", 1):
        job = cluster.submit("-J", NAME.encode(), "-w", node, f"-c{cpus}", "--wrap", cluster.gate)
        cluster.wait_state(job, "RUNNING")
    cluster.run("scontrol", "update", "NodeName=draining,drained", "State=DRAIN", "Reason=test")
    cluster.run("scontrol", "update", "NodeName=down", "State=DOWN", "Reason=test")
    cluster.run("scontrol", "create", "reservation", "StartTime=now", "Duration=60", "Nodes=repair",
                "Users=root", "Flags=MAINT")
    cluster.kill("agent-silent")
    cluster.wait_node("silent", SLURM["silent"])
    cluster.wait_node("repair", SLURM["repair"])
    return cluster


def pairs(pattern, text):
    return dict(re.findall(pattern, text, re.MULTILINE))


def test_every_listing_agrees_on_the_state_of_each_node(cluster):
    assert pairs(r"^(\w+) (\S+)$", cluster.run("sinfo", "-hN", "-o", "%N %T")) == SLURM
    nodes = json.loads(cluster.run("pbsnodes", "-a", "-F", "json"))["nodes"]
    assert {name: node["state"] for name, node in nodes.items()} == PBS
    assert pairs(r"^(\w+) +(\S+)", cluster.run("pbsnodes", "-l")) == {
        node: state for node, state in PBS.items() if state not in ("free", "job-busy")}
    assert pairs(r"^\w+@(\w+)(?: +\S+){4} *(\w*) *$", cluster.run("qstat", "-f")) == GRID_ENGINE
    # Only the idle node and half of the mixed one can start a job.
    assert cluster.run("qstat", "-g", "c").splitlines()[-1].split()[4] == "3"

    status = pairs(r"; ([a-z ]+): ([\w,]+)", cluster.run("rota", "status"))
    assert {label: set(names.split(",")) for label, names in status.items()} == {
        "not responding": {"silent"}, "drained or down": {"draining", "drained", "down"},
        "in maintenance": {"repair"}}
    doctor = cluster.attempt("rota", "doctor").stdout
    assert "silent: does not answer" in doctor and re.search("repair: .* maintenance", doctor)

    with Server(cluster) as server:
        assert {node["node"]: node["state"] for node in server.get("/nodes")["nodes"]} == ROTA
        metrics = server.call("/metrics").body.decode()
        assert pairs(r'^rota_node_state\{node="(\w+)",state="(\w+)"\} 1$', metrics) == ROTA
        described = server.call(API + "/openapi.json").body.decode()
        assert all(f'"{state}"' in described for state in ROTA.values())
    with Terminal(cluster, "rota", "top", columns=120, env={"TERM": "vt100"}) as top:
        top.expect("JOB")
        top.type("n")
        top.expect("maintenance")


def test_no_listing_prints_the_control_characters_of_a_name(cluster):
    def output(command, **options):
        text = cluster.run(*command.split(), text=False, **options).decode()
        assert not CONTROLS.search(text), command
        return text

    for command in ("squeue", "squeue -o %j", "squeue -O Name", "sacct", "sacct -P", "scontrol show job 1",
                    "qstat -j 1", "qstat -xml", "qstat -xml -j 1", "rota why 1", "rota usage 1"):
        assert re.search("a.{1,6}2Jb", output(command)), command
    for command in "qstat", "qstat -f 1":
        assert re.search("a.{1,6}2Jb", output(command, env=IN_PBS)), command

    # JSON escapes the characters, and so keeps the name whole.
    assert json.loads(output("squeue --json -j 1"))["jobs"][0]["name"] == NAME
    assert json.loads(output("sacct --json -j 1"))["jobs"][0]["name"] == NAME
    assert [job["Job_Name"] for job in json.loads(output("qstat -f -F json 1"))["Jobs"].values()] == [NAME]
    with Server(cluster) as server:
        for path in API + "/jobs", API + "/jobs/1", "/metrics":
            assert not CONTROLS.search(server.call(path).body.decode()), path
        assert server.get("/jobs/1")["name"] == NAME
    cluster.open_gate()
    wait_until(lambda: not cluster.run("squeue", "-h"))
    assert "2Jb" in output("rota report --by name") and "2Jb" in output("qacct -j 1")
    assert [row["name"] for row in json.loads(output("rota report --by name --json"))["rows"]] == [NAME]
