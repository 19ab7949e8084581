"""What a cluster does, and does not do, after it has been restored from an older backup."""
import json

import pytest

import web
from harness import TIMEOUT_S, wait_until

ONE_NODE = "NodeName=n1 CPUs=4\n"


def lose_store_and_restore(cluster):
    """Gives what `rota restore` printed. Agents and jobs run on meanwhile."""
    cluster.kill("controller")
    for path in cluster.dir.glob("rota.db*"):
        path.unlink()
    said = cluster.run("rota", "restore", "backup")
    cluster.run("rota", "up")
    return said


def counted(cluster, name, *options, then="true"):
    """Submits a job that notes each of its starts."""
    return cluster.submit("-J", name, *options, "--wrap", f"echo $SLURM_ARRAY_TASK_ID >>{name}; {then}")


def starts(cluster, name):
    return sorted((cluster.work / name).read_text().splitlines())


def test_ids_are_never_given_again_even_by_two_restores_of_one_backup(make_cluster):
    cluster = make_cluster(ONE_NODE).up()
    cluster.run("rota", "backup", "backup")
    ids = [cluster.submit("--hold", "--wrap", "true")]
    for _ in range(2):
        said = lose_store_and_restore(cluster)
        ids.append(cluster.submit("--hold", "--wrap", "true"))
        assert f"Job ids go on from {ids[-1]}" in said and "rota up" in said
    assert ids[0] + 10_000_000 < ids[1] < ids[2]


def test_ids_rise_whichever_backup_is_restored_next(make_cluster):
    cluster = make_cluster(ONE_NODE).up()
    cluster.run("rota", "backup", "backup")
    cluster.submit("--hold", "--wrap", "true")
    cluster.run("rota", "backup", "newer")
    lose_store_and_restore(cluster)
    given = cluster.submit("--hold", "--wrap", "true")
    (cluster.work / "newer").rename(cluster.work / "backup")
    lose_store_and_restore(cluster)
    assert cluster.submit("--hold", "--wrap", "true") > given + 1_000_000


def test_a_backup_that_is_copied_over_the_store_is_restored_all_the_same(make_cluster):
    cluster = make_cluster(ONE_NODE).up()
    cluster.run("rota", "backup", "backup")
    cluster.run("rota", "down")
    (cluster.dir / "rota.db").write_bytes((cluster.work / "backup").read_bytes())
    assert "taken as a backup" in cluster.run("rota", "up")
    assert cluster.submit("--hold", "--wrap", "true") > 10_000_000


@pytest.mark.parametrize("requeue", ["--requeue", "--no-requeue"])
def test_jobs_that_may_have_run_are_held_with_that_reason(make_cluster, requeue):
    cluster = make_cluster(ONE_NODE).up()
    running = counted(cluster, "running", requeue, then=cluster.gate)
    waiting = counted(cluster, "waiting", requeue, "-d", f"afterok:{running}")
    held = counted(cluster, "held", "--hold")
    cluster.wait_text("running")
    cluster.run("rota", "backup", "backup")
    cluster.open_gate()
    cluster.wait_done(running, waiting)
    wait_until(lambda: not list(cluster.dir.glob("local/spool-n1/record-*")), "the node to forget them")
    assert "Held 1 waiting job" in lose_store_and_restore(cluster)
    assert cluster.run("squeue", "-h", "-S", "i", "-o", "%i %r").splitlines() == [
        f"{running} JobHeldAfterRestore", f"{waiting} JobHeldAfterRestore", f"{held} JobHeldUser"]
    findings = json.loads(cluster.run("rota", "why", "--json", running))["findings"]
    assert any(each["code"] == "held" and "fate is unknown" in each["text"] for each in findings)
    assert len(starts(cluster, "running")) == len(starts(cluster, "waiting")) == 1

    assert "Released 2 jobs" in cluster.run("rota", "confirm", "--jobs")
    cluster.wait_done(running, waiting)
    assert len(starts(cluster, "waiting")) == 2 and cluster.queued(held, "%r") == "JobHeldUser"


@pytest.mark.parametrize("agent_restarts", [False, True])
def test_running_jobs_finish_whether_or_not_the_backup_has_them(make_cluster, agent_restarts):
    cluster = make_cluster("NodeName=n1 CPUs=6\n").up()
    then = f"{cluster.gate}; srun true"
    older = counted(cluster, "older", then=then)
    waited = counted(cluster, "waited", "--hold", then=then)
    array = counted(cluster, "array", "--hold", "--array=1-5%2", then=then)
    cluster.wait_text("older")
    cluster.run("rota", "backup", "backup")
    cluster.run("scontrol", "release", f"{waited},{array}")
    newer = counted(cluster, "newer", "-c2", then=then)
    wait_until(lambda: all(map(cluster.wait_text, ("waited", "array", "newer")))
               and starts(cluster, "array")[1:])
    if agent_restarts:
        cluster.kill("agent-n1")
    lose_store_and_restore(cluster)

    assert cluster.run("squeue", "-h", "-t", "R", "-S", "j,i", "-o", "%i").split() == [
        f"{array}_1", f"{array}_2", str(newer), str(older), str(waited)]
    assert f"job {newer} began on n1 after the backup" in cluster.log()
    assert cluster.run("sinfo", "-h", "-o", "%C") == "6/0/0/6"
    assert "script is gone" in cluster.refusal("scontrol", "requeue", newer)
    cluster.open_gate()
    cluster.run("scontrol", "release", array)
    cluster.wait_done(older, waited, array, newer)
    assert set(cluster.run("sacct", "-nXDP", "-o", "State").split()) == {"COMPLETED"}
    assert starts(cluster, "array") == list("12345")
    assert [len(starts(cluster, name)) for name in ("older", "waited", "newer")] == [1, 1, 1]


def test_commands_that_wait_on_newer_jobs_see_them_to_their_ends(make_cluster):
    cluster = make_cluster(ONE_NODE).up()
    cluster.run("rota", "backup", "backup")
    commands = {"srun": ["srun", "sh", "-c"], "salloc": ["salloc", "sh", "-c"],
                "sbatch": ["sbatch", "-W", "--wrap"]}
    waiting = [cluster.start(*words, f"echo >{name}; {cluster.gate}") for name, words in commands.items()]
    assert all(map(cluster.wait_text, commands))
    cluster.kill("agent-n1")
    lose_store_and_restore(cluster)
    cluster.open_gate()
    for command in waiting:
        assert "revoked" not in command.communicate(timeout=TIMEOUT_S)[1] and command.returncode == 0
    wait_until(lambda: cluster.run("sacct", "-nXP", "-o", "State").split() == ["COMPLETED"] * 3)


def test_a_newer_job_on_two_nodes_finishes(make_cluster):
    cluster = make_cluster("NodeName=n[1-2] CPUs=1\n").up()
    cluster.run("rota", "backup", "backup")
    job = counted(cluster, "wide", "-N2", then=f"{cluster.gate}; srun printenv SLURMD_NODENAME | sort")
    cluster.wait_text("wide")
    lose_store_and_restore(cluster)
    cluster.open_gate()
    assert cluster.output_of(job) == "n1\nn2\n"
    assert cluster.accounted(job, "State", "-X") == ["COMPLETED"]


def test_nothing_that_may_have_been_revoked_works_until_it_is_confirmed(make_cluster, users):
    head = make_cluster().listen()
    kept, removed = head.join("kept"), head.join("removed")
    token, api_token = head.run("rota", "token"), head.run("rota", "api-token")
    stolen = (removed.dir / "node.pem").read_bytes()
    job = counted(head, "job", "-w", "kept", then=head.gate)
    head.wait_text("job")
    head.run("rota", "backup", "backup")
    removed.run("rota", "leave")
    head.run("rota", "token", "--revoke")
    assert "Shut out 2 joined nodes and 4 tokens" in lose_store_and_restore(head)

    (removed.dir / "node.pem").write_bytes(stolen)
    (removed.dir / "controllers").write_text(head.address)
    assert "rota confirm removed" in removed.attempt("rota", "up").stderr
    assert "rota confirm" in head.machine("new").refusal("rota", "join", token, "--name", "new")
    assert "rota confirm" in head.run("rota", "status")
    assert "started the cluster" in head.as_user(users[0]).refusal("rota", "confirm", "--all")
    assert "no node or token" in head.refusal("rota", "confirm", "kept", "mistyped")
    with web.Server(head) as server:
        assert server.call("/api/v1/jobs", token=api_token).status == 401
        head.run("rota", "remove", "removed")
        assert "kept" not in head.run("rota", "confirm", "kept")
        wait_until(lambda: kept.attempt("rota", "status").returncode == 0)
        assert "No node or token" in head.run("rota", "confirm", "--all")
        assert server.call("/api/v1/jobs", token=api_token).status == 200
    head.join("new", token=token)
    head.open_gate()
    head.wait_state(job, "COMPLETED")
    assert len(starts(head, "job")) == 1


def test_a_node_that_awaits_confirmation_keeps_its_jobs_beyond_the_lease(make_cluster):
    head = make_cluster("SlurmdTimeout=4\nNodeName=unused CPUs=1\n").listen()
    head.join("w1")
    job = counted(head, "job", then="for i in $(seq 60); do sleep 0.1; done; echo >worked")
    head.wait_text("job")
    head.run("rota", "backup", "backup")
    lose_store_and_restore(head)
    head.wait_text("worked")
    head.run("rota", "confirm", "w1")
    head.wait_done(job)
    assert head.accounted(job, "State", "-XD") == ["COMPLETED"]


def test_a_node_that_joined_after_the_backup_keeps_its_jobs_and_joins_again(make_cluster):
    head = make_cluster().listen()
    head.run("rota", "backup", "backup")
    node = head.join("w1")
    job = counted(head, "job", then=f"{head.gate}; echo ended")
    head.wait_text("job")
    lose_store_and_restore(head)
    wait_until(lambda: "join again with a new token" in node.attempt("rota", "status").stderr)
    node.run("rota", "join", head.run("rota", "token"), "--name", "w1")
    assert head.queued(job, "%T %N") == "RUNNING w1"
    head.open_gate()
    assert head.output_of(job) == "ended\n"
