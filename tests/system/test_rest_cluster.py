"""Tests the REST calls for actions, nodes, GPUs and usage, and the metrics for Grafana."""
import json
import re

import pytest

from gpus import H100, Nvml
from harness import ROOT, wait_until
from web import Server

GPU_CONFIG = "NodeName=g1 CPUs=4 RealMemory=4000 Gres=gpu:2\nPartitionName=all Nodes=ALL Default=YES\n"


@pytest.fixture
def server(lab):
    with Server(lab) as started:
        yield started


def metrics(server, **options):
    lines = server.call("/metrics", **options).body.decode().splitlines()
    return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines if line[0] != "#")}


def found(server, query):
    return [job["job"] for job in server.get(f"/jobs?{query}")["jobs"]]


def test_an_action_touches_only_the_tasks_that_it_names(lab, server):
    array = lab.submit("-H", "-a", "1-500", "--wrap", "true")
    path = f"/jobs/{array}"
    assert server.get(path)["actions"] == {"cancel": {"PENDING": 500}, "release": {"PENDING": 500}}
    assert server.post(f"{path}/cancel?dry_run=true").json == {
        "affected": 500, "states": {"PENDING": 500}, "tasks": "1-500"}
    assert server.post(f"{path}/cancel", {"tasks": "3,10-19,900"}).json == {"affected": 11}
    assert server.get(path)["tasks"] == {"PENDING": 489, "CANCELLED": 11}
    assert server.post(f"{path}/cancel?state=running").refusal == (409, "wrong_state")
    for body in {"tasks": "x"}, {"tasks": 3}, {"task": "3"}, [3]:
        assert server.post(f"{path}/cancel", body).refusal == (400, "invalid")
    assert server.post(f"{path}/cancel").json == {"affected": 489}
    for options in ["--each=/etc/passwd"], ["/etc/passwd"], ["--chdir=here"], [1], "--hold":
        assert server.post(f"{path}/rerun", {"options": options}).status == 400
    replies = [server.post(f"{path}/rerun", {"tasks": "4-5", "options": ["--hold"]},
                           headers={"Idempotency-Key": "once"}).json["job"] for _ in range(2)]
    assert replies[0] == replies[1] and lab.queued(replies[0], "%K %r") == "4-5 JobHeldUser"


def test_each_user_is_offered_only_what_the_controller_allows(users, lab, server):
    alice, bob = (lab.as_user(user) for user in users)
    owner, other = (user.run("rota", "api-token") for user in (alice, bob))
    lab.run("sacctmgr", "-i", "add", "account", "lab")
    lab.run("sacctmgr", "-i", "add", "user", ",".join(user.pw_name for user in users), "account=lab")
    job = alice.submit("-A", "lab", "--begin=now+1hour", "--wrap", "true")
    assert server.get(f"/jobs/{job}", token=other)["actions"] == {}
    assert server.post(f"/jobs/{job}/hold?dry_run=true", token=other).refusal == (403, "forbidden")
    assert server.post("/nodes/n1/drain", {"reason": "mine"}, token=other).refusal == (403, "forbidden")
    assert server.post("/nodes/ALL/drain", {"reason": "all"}).refusal == (404, "no_node")
    lab.run("sacctmgr", "-i", "add", "coordinator", "account=lab", f"names={users[1].pw_name}")
    wait_until(lambda: set(server.get(f"/jobs/{job}", token=other)["actions"]) == {"cancel", "hold"})
    server.post(f"/jobs/{job}/hold")
    assert set(server.get(f"/jobs/{job}", token=owner)["actions"]) == {"cancel"}
    server.post(f"/jobs/{job}/cancel")
    assert [set(server.get(f"/jobs/{job}", token=token)["actions"]) for token in (owner, None)] == [
        {"rerun"}, set()]


def test_arrays_show_their_nodes_and_reasons_and_only_the_line_has_waited_longest(lab, server):
    assert not found(server, "q=n2")
    ended = lab.submit("-w", "n2", "-a", "1-3", "--wrap", "true")
    lab.wait_done(ended)
    held = lab.submit("-H", "-a", "1-9", "--wrap", "true")
    later = lab.submit("--begin=now+1hour", "--wrap", "true")
    array = lab.submit("-c", 4, "-a", "1-5", "--wrap", lab.gate)
    wait_until(lambda: server.get(f"/jobs/{array}")["tasks"] == {"RUNNING": 3, "PENDING": 2})
    assert found(server, "q=n2") == [str(array), str(ended)] and found(server, "q=n1") == [str(array)]
    assert found(server, f"q={array}_5") == [f"{array}_5"] and not found(server, f"q={array}_6")
    running, begins, waits = server.get("/jobs?state=pending")["jobs"]
    assert (running["nodes"], running["cpus"], running["allocated"]["cpus"]) == ("n[1-3]", 4, 12)
    assert (waits["job"], waits["reason"], waits["hold"]) == (str(held), "JobHeldUser", "user")
    assert begins["begin_time"] == server.get(f"/jobs/{later}")["expected_start_time"] > begins["submit_time"]
    waiting = server.get("/waiting")
    assert ([job["job"] for job in waiting["jobs"]], waiting["in_line"], waiting["not_in_line"]) == (
        [f"{array}_[4-5]"], 2, 10)


def test_a_report_is_sorted_cut_and_spread_over_time(lab, server):
    lab.wait_done(*(lab.submit("-c", cpus, "--wrap", "sleep 0.1") for cpus in (1, 4, 2)))
    whole = server.get("/report?by=job&since=now-1hours&points=240")
    report = server.get("/report?by=job&sort=cpu_hours_wasted&limit=2")
    assert [row["cpu_hours_wasted"] for row in report["rows"]] == sorted(
        (row["cpu_hours_wasted"] for row in whole["rows"]), reverse=True)[:2]
    assert (report["row_count"], report["total"]["jobs"]) == (3, 3)
    spread = sum(row["cpu_hours"] for row in whole["series"])
    assert spread == pytest.approx(whole["total"]["cpu_hours"], rel=0.01)
    assert not server.get("/report?partition=gpuq")["rows"]


def busy_gpu(make_cluster, tmp_path, user=None, settings=""):
    nvml = Nvml(tmp_path, [H100, H100])
    cluster = make_cluster(settings + GPU_CONFIG)
    cluster.env.update(nvml.env)
    cluster.up()
    (cluster.as_user(user) if user else cluster).submit("--gpus=1", "--wrap", f"echo $$ >pid; {cluster.gate}")
    nvml.set(0, processes=[(int(cluster.wait_text("pid")), 1024, 75)], busy=75, sm=60, watts=500)
    return cluster, nvml


def test_grafana_asks_only_for_metrics_that_are_served(make_cluster, tmp_path):
    cluster, nvml = busy_gpu(make_cluster, tmp_path)
    nvml.set(1, remap_failed=1)
    first, second = (f'{{node="g1",gpu="{number}",model="{H100}"}}' for number in (0, 1))
    expected = {f"rota_gpu_busy_ratio{first}": 0.75, f"rota_gpu_sm_activity_ratio{first}": 0.6,
                f"rota_gpu_memory_used_bytes{first}": 1 << 30, f"rota_gpu_allocated{first}": 1,
                f"rota_gpu_fault{first}": 0, f"rota_gpu_fault{second}": 1, f"rota_gpu_free{second}": 0}
    with Server(cluster) as server:
        wait_until(lambda: expected.items() <= metrics(server).items())
        served = metrics(server)
    assert served[f"rota_gpu_power_watts{first}"] > 0
    dashboard = json.loads((ROOT / "examples/grafana/rota.json").read_text())
    for target in (target for panel in dashboard["panels"] for target in panel["targets"]):
        labels = set(re.findall(r"(\w+)=~?\"", target["expr"]) + re.findall(r"by \((\w+)\)", target["expr"])
                     + re.findall(r"{{(\w+)}}", target["legendFormat"]))
        for name in re.findall(r"rota_\w+", target["expr"]):
            series = [each for each in served if each.partition("{")[0] == name]
            assert series and labels <= set(re.findall(r"(\w+)=\"", series[0])), target


@pytest.mark.parametrize("private", ["jobs", "usage"])
def test_private_data_hides_holders_and_their_figures(make_cluster, tmp_path, users, private):
    cluster, _ = busy_gpu(make_cluster, tmp_path, users[0], f"PrivateData={private}\n")
    owner, other = (cluster.as_user(user).run("rota", "api-token") for user in users)
    with Server(cluster) as server:
        wait_until(lambda: server.get("/nodes/g1", token=owner)["gpu_devices"][0]["busy_percent"] == 75)
        node, gpus = server.get("/nodes/g1", token=other), server.get("/gpus", token=other)
        gpu = node["gpu_devices"][0]
        assert [gpu[name] for name in ("standing", "busy_percent", "power_w")] == ["held", None, None]
        assert gpus["nodes"][0]["gpus"][0]["busy_percent"] is None
        assert len(node["jobs"]) == len(gpus["jobs"]) == (private == "usage")
        assert not server.get("/report?by=job", token=other)["rows"]
        text = server.call("/metrics", token=other).body.decode()
        assert "rota_gpu_busy_ratio{" not in text and "rota_jobs{" not in text
        assert private == "jobs" or users[0].pw_name not in text
