"""Tests the REST API, events and metrics, as programs use them."""
import json
import re
import shutil
import subprocess

import jsonschema
import pytest

from harness import ROOT, wait_until
from web import API, Server, events_in


@pytest.fixture
def server(lab):
    with Server(lab, env={"SERVERS_SECRET": "s3cret"}) as started:
        yield started


def listed(server, query=""):
    return [job["job"] for job in server.get(f"/jobs?{query}")["jobs"]]


def test_a_submitted_job_has_its_directives_options_and_variables(lab, server):
    script = ("#!/bin/sh\n#SBATCH -J first -c 2\n"
              "echo $1 $COLOUR $SLURM_CPUS_PER_TASK [$SERVERS_SECRET]; echo oops >&2\n")
    reply = server.post("/jobs", {"script": script, "arguments": ["hello"], "environment": {"COLOUR": "réd"},
                                  "options": {"job-name": "second", "chdir": str(lab.work), "error": "e",
                                              "hold": True,
                                              "export": "ALL"}})
    assert (reply.status, reply.json) == (201, {"job": "1", "warnings": []})
    assert [finding["code"] for finding in server.get("/jobs/1/why")["findings"]] == ["held"]
    assert server.post("/jobs/1/release").json == {"affected": 1}
    assert lab.output_of(1) == "hello réd 2 []\n"
    job = server.get("/jobs/1")
    assert (job["name"], job["state"], job["exit_code"]) == ("second", "COMPLETED", 0)
    piece = server.call(f"{API}/jobs/1/logs?offset=-5&limit=1")
    assert (piece.body, piece.headers["Rota-Next-Offset"], piece.headers["Rota-Log-Size"]) == (b"2", "12",
                                                                                               "16")
    assert server.call(f"{API}/jobs/1/logs?stream=stderr").body.endswith(b"oops\n")
    assert server.get("/jobs/1/usage") == json.loads(lab.run("rota", "usage", "--json", 1))


def test_an_idempotency_key_makes_one_job_even_across_a_restart(lab, server):
    def submit(key):
        return server.post("/jobs", {"command": "true", "options": {"hold": True}},
                           headers={"Idempotency-Key": key})

    assert [submit(key).json["job"] for key in ("a", "a", "b")] == ["1", "1", "2"]
    lab.kill("controller")
    assert submit("a").refusal == (503, "controller_away")
    lab.up()
    assert submit("a").json["job"] == "1" and listed(server) == ["2", "1"]


def test_mistakes_get_a_code_and_a_sentence(lab, server):
    lab.wait_done(lab.submit("--wrap", "true"))
    for body, refusal, words in [
            (b"{", (400, "invalid"), "not JSON"), ([], (400, "invalid"), "an object"),
            ({}, (400, "invalid"), "script or a command"), ({"script": "echo"}, (400, "invalid"), "#!"),
            ({"command": "true", "cpus": 2}, (400, "invalid"), '"cpus"'),
            ({"command": "true", "options": {"colour": 1}}, (400, "invalid"), "--colour"),
            ({"command": "true", "options": {"comment": True, "hold": True}}, (400, "invalid"),
             "needs a value"),
            ({"command": "true", "options": {"wait": True}}, (400, "unsupported"), "--wait"),
            ({"command": "true", "options": {"cpus-per-task": 999}}, (422, "refused"), "999")]:
        reply = server.post("/jobs", body)
        assert reply.refusal == refusal and words in reply.json["error"]["message"]
    for rest in "?limit=0", "?colour=red", "?state=asleep", "?sort=luck", "/x", "/1%00":
        assert server.call(f"{API}/jobs{rest}").refusal == (400, "invalid")
    assert server.call(f"{API}/jobs/99").refusal == server.post("/jobs/99/cancel").refusal == (404, "no_job")
    assert server.post("/jobs/1/hold").refusal == (409, "wrong_state")
    assert server.call(f"{API}/jobs/1/cancel").refusal == (405, "wrong_method")
    assert server.call(f"{API}/nothing").refusal == (404, "not_found")


def test_the_list_filters_sorts_pages_and_follows_changes(lab, server):
    assert listed(server) == []
    for name, cpus in ("beta", 1), ("alpha10", 4), ("alpha9", 2):
        lab.submit("-H", "-J", name, "-c", cpus, "--comment", f"with {cpus} cores", "--wrap", "true")
    assert listed(server) == ["3", "2", "1"]
    assert listed(server, "sort=name&order=asc") == ["3", "2", "1"]
    assert listed(server, "sort=cpus") == ["2", "3", "1"]
    assert listed(server, "q=ALPHA+4+cores") == ["2"] and listed(server, "before=3&limit=1") == ["2"]
    assert listed(server, "partition=gpuq") == listed(server, "user=somebody") == []
    page = server.get("/jobs?offset=1&limit=1")
    assert (page["total"], page["next_offset"], page["jobs"][0]["hold"]) == (3, 2, "user")
    lab.run("scontrol", "update", "JobId=1", "JobName=gamma")
    server.post("/jobs/2/cancel")
    assert listed(server, "q=gamma") == ["1"] and listed(server, "state=cancelled") == ["2"]


def test_an_array_is_one_row_whether_followed_or_read_afterwards(lab, server):
    assert listed(server) == []
    array = lab.submit("-H", "-a", "1-30", "--wrap", "[ $((SLURM_ARRAY_TASK_ID % 10)) != 0 ] || exit 7")
    assert server.get("/jobs")["jobs"][0]["tasks"] == {"PENDING": 30}
    server.post(f"/jobs/{array}_%5B1-3%5D/cancel")
    server.post(f"/jobs/{array}/release")
    lab.wait_done(array)
    assert server.post(f"/jobs/{array}_10/requeue").status == 200
    lab.wait_done(array)
    fresh = lab.run("rota", "api-token")
    (followed,), (read,) = server.get("/jobs")["jobs"], server.get("/jobs", token=fresh)["jobs"]
    for row in followed, read, server.get(f"/jobs/{array}"):
        assert (row["job"], row["tasks"]) == (str(array), {"COMPLETED": 24, "CANCELLED": 3, "FAILED": 3})
    failed = server.get(f"/jobs/{array}/tasks?state=failed")["jobs"]
    assert [(task["job"], task["exit_code"]) for task in failed] == [(f"{array}_{n}0", 7) for n in (1, 2, 3)]
    assert len(server.get(f"/jobs/{array}_10")["attempts"]) == 2
    assert server.call(f"{API}/jobs/{array}/logs").refusal == (400, "invalid")


def test_the_openapi_file_is_the_servers(lab, server):
    description = server.get("/openapi.json", token="")
    first = lab.submit("--gres=gpu:1", "-p", "gpuq", "--wrap", f"srun true; echo up; {lab.gate}")
    lab.wait_text(f"slurm-{first}.out")
    second = lab.submit("-d", f"afterok:{first}", "--wrap", "true")
    lab.run("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=fan")
    schemas = description["components"]["schemas"]
    schemas["Submission"]["examples"][0]["options"]["hold"] = True

    def example(operation):
        body = operation.get("requestBody")
        schema = body and body["content"]["application/json"]["schema"]["$ref"].split("/")[-1]
        return body and schemas[schema]["examples"][0]

    def resolve(item):
        return description["components"]["parameters"][item["$ref"].split(
            "/")[-1]] if "$ref" in item else item

    operations = [(path, method, operation) for path, methods in description["paths"].items()
                  for method, operation in methods.items()]
    for path, method, operation in sorted(operations, key=lambda item: item[0].endswith("cancel")):
        job = second if path.endswith(("hold", "release", "dependencies")) else first
        filled = path.format(job=job, node="g1")
        address = filled + ("?after=0" if "events" in path else "")
        with server.send(address, method.upper(), example(operation)) as response:
            content = operation["responses"][str(
                response.status)]["content"][response.headers.get_content_type()]
            if "schema" in content:
                jsonschema.validate(json.load(response),
                                    {**content["schema"], "components": description["components"]})
        named = [item["name"]
                 for item in map(resolve, operation.get("parameters", [])) if item["in"] == "query"]
        complaint = server.call(f"{filled}?x=1", method.upper()).json["error"]["message"]
        assert complaint.endswith(f"takes {','.join(named) or 'none'}")
        assert server.call(address, method.upper(), token="").refusal == (401, "unauthorized")
    table = re.findall(r'\{ "(GET|POST)", (API )?"(.*?)"', (ROOT / "src/web/routes.c").read_text())
    assert {(API * bool(api) + path, method.lower()) for method, api, path in table} == {op[:2]
                                                                                         for op in operations}


def test_the_overview_shows_what_is_held_and_what_needs_attention(lab, server):
    running = lab.submit("-p", "gpuq", "--gres=gpu:1", "-c", 2, "--wrap", lab.gate)
    failed = lab.submit("--wrap", "false")
    stuck = lab.submit("-d", f"afterok:{failed}", "--wrap", "true")
    lab.run("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=fan")
    lab.wait_state(running, "RUNNING")
    lab.wait_done(failed)
    use = wait_until(lambda: (use := server.get("/overview?period=60"))["gpus"]["series"][-1] == 1 and use)
    assert (use["cpus"]["allocated"], use["cpus"]["total"], use["queue"]["waiting"]) == (2, 20, 1)
    items = {(item.get("node") or item["job"], item["code"]) for item in server.get("/attention")["items"]}
    assert items >= {("n3", "node_unavailable"), (str(stuck), "dependency")}


def test_a_pools_nodes_are_neither_counted_nor_missed_while_they_are_off(make_cluster):
    cluster = make_cluster().listen()
    cluster.run("rota", "pool", "add", "burst", "Provider=/bin/false", "MaxNodes=2", "CPUs=5000",
                "RealMemory=100")
    with Server(cluster) as server:
        assert [(pool["name"], pool["up"]) for pool in server.get("/pools")["pools"]] == [("burst", 0)]
        assert [node["state"] for node in server.get("/nodes")["nodes"] if "burst" in node["node"]] == ["off",
                                                                                                        "off"]
        assert server.get("/overview")["cpus"]["total"] < 5000
        assert "burst" not in str(server.get("/attention"))


def read_until(events, job, state):
    seen = []
    for event in events:
        seen.append(event)
        if (event.get("job"), event.get("state")) == (str(job), state):
            return seen
    raise AssertionError("the events ended")


def test_streams_miss_nothing_across_a_reconnection_or_a_restart(lab, server):
    start = int(lab.run("rota", "events", "--cursor"))
    with lab.start("rota", "events", "--after", start) as follower:
        try:
            with server.send(f"{API}/events/stream?token={server.token}", token="") as stream:
                seen = read_until(events_in(stream), lab.submit("--wrap", "true"), "COMPLETED")
            lab.wait_done(lab.submit("--wrap", "false"))
            with server.send(f"{API}/events/stream?after=0",
                             headers={"Last-Event-ID": seen[-1]["cursor"]}) as stream:
                lab.kill("controller")
                lab.up()
                lab.run("scontrol", "update", "NodeName=n3", "State=DRAIN", "Reason=fan")
                last = lab.submit("--wrap", "true")
                seen += read_until(events_in(stream), last, "COMPLETED")
            printed = read_until(map(json.loads, follower.stdout), last, "COMPLETED")
        finally:
            follower.kill()
    assert [event["cursor"] for event in seen] == list(range(seen[0]["cursor"], seen[-1]["cursor"] + 1))
    assert printed[-len(seen):] == seen and printed[0]["cursor"] == start + 1
    assert any(event.get("status") == 1 for event in seen) and any(event.get("drain") for event in seen)
    assert server.get("/events?after=999999")["events"][0]["type"] == "missed"
    assert json.loads(lab.run("rota", "events", "--after=0", "--no-follow").splitlines()[0])["cursor"] == 1


@pytest.fixture
def metrics(make_cluster):
    cluster = make_cluster().up()
    cluster.submit("-H", "-a", "1-5", "-A", b'a"} 1\nforged 1\\\xff', "--wrap", "true")
    with Server(cluster) as started:
        return started.call("/metrics").body.decode()


def test_labels_stay_text_in_metrics(metrics):
    assert "\nrota_jobs_pending 5\n" in metrics and "\nforged" not in metrics
    assert re.search(r'^rota_jobs\{state="PENDING",.*account="a\\"} 1\\nforged 1\\\\\ufffd".*} 5$', metrics,
                     re.MULTILINE)


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, from the package prometheus")
def test_promtool_accepts_the_metrics(metrics):
    result = subprocess.run(["promtool", "check", "metrics"], input=metrics.encode(), capture_output=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, b"")
