"""Copies of nodes and of clusters, and daemons that outlive their folders."""
import os
import shutil
import signal
import socket
import subprocess

import pytest

import postgres
from harness import free_address, process_state, wait_until

ONE_NODE = "NodeName=n1 CPUs=4\n"


def copy_folder(source, target):
    """As `cp -a` does it, sockets and all. Files that vanish meanwhile do not matter."""
    subprocess.run(["cp", "-aT", source, target], stderr=subprocess.DEVNULL)


def start_gated(cluster, *options):
    job = cluster.submit(*options, "--wrap", f"echo began >>runs-$SLURM_JOB_ID; {cluster.gate}; echo ended")
    cluster.wait_text(f"runs-{job}")
    return job


def check_ran_once(cluster, job):
    cluster.open_gate()
    assert cluster.output_of(job) == "ended\n"
    assert (cluster.work / f"runs-{job}").read_text() == "began\n"
    assert cluster.accounted(job, "State", "-XD") == ["COMPLETED"]


def clone(head, node):
    twin = head.machine(node.name)
    copy_folder(node.dir, twin.dir)
    return twin


@pytest.mark.parametrize("role", [[], ["--login"]])
def test_the_clone_of_a_connected_node_is_turned_away_with_the_reason(make_cluster, role):
    head = make_cluster().listen()
    head.join("worker")
    node = head.join("w1", *role)
    job = start_gated(head, "-w", "worker" if role else "w1")
    twin = clone(head, node)
    assert "w1 is running already" in twin.refusal("rota", "up")
    assert head.log().count("node w1 is here") == 1
    assert "--name" in twin.refusal("rota", "join", head.run("rota", "token"))
    twin.run("rota", "join", head.run("rota", "token"), "--name", "w2")
    assert node.run("squeue", "-h", "-o", "%i") == str(job)
    check_ran_once(head, job)


def test_a_clone_cannot_take_the_name_while_the_agent_is_restarting(make_cluster):
    head = make_cluster().listen()
    node = head.join("w1")
    job = start_gated(head)
    twin = clone(head, node)
    node.kill("agent-w1")
    assert "keeps the name until its lease has run out" in twin.attempt("rota", "up").stderr
    node.run("rota", "up")
    wait_until(lambda: "w1 is running already" in twin.log("agent-w1"))
    check_ran_once(head, job)


def test_a_node_whose_folder_was_moved_while_it_was_down_comes_back(make_cluster):
    head = make_cluster().listen()
    node = head.join("w1")
    node.run("rota", "down")
    moved = clone(head, node)
    shutil.rmtree(node.dir)
    moved.run("rota", "up")
    assert head.run("srun", "echo", "back") == "back"


def test_an_image_of_a_node_on_another_host_is_not_taken_for_its_reboot(network, make_cluster):
    head = make_cluster(host=network.add_host("head")).listen()
    node = head.join("w1", host=network.add_host("w1"))
    job = start_gated(head)
    node.kill("agent-w1")
    image = head.machine("w1", network.add_host("image"))
    image.host.reboot(head.root)
    image.dir, image.env = node.dir, node.env  # The image of a disk has the very same inodes.
    assert "keeps the name" in image.attempt("rota", "up").stderr
    image.kill("agent-w1")
    node.run("rota", "up")
    check_ran_once(head, job)
    head.nodes.remove(image)


@pytest.mark.parametrize("networked", ["0", "1"])
def test_the_copy_of_a_running_cluster_is_refused(make_cluster, networked):
    original, twin = make_cluster(ONE_NODE), make_cluster(ONE_NODE)
    original.env["ROTA_NETWORK_FS"] = twin.env["ROTA_NETWORK_FS"] = networked
    job = start_gated(original.up(), "--no-requeue")
    copy_folder(original.dir, twin.dir)
    assert f"copy of the cluster that is running in {original.dir}" in twin.refusal("rota", "up")
    shutil.rmtree(twin.dir)
    check_ran_once(original, job)


def test_the_copy_of_a_crashed_cluster_is_a_backup_and_kills_nothing(make_cluster):
    original, twin = make_cluster(ONE_NODE).up(), make_cluster(ONE_NODE)
    job = start_gated(original)
    waiting = original.submit("-d", f"afterok:{job}", "--wrap", "true")
    original.kill("controller", "agent-n1")
    copy_folder(original.dir, twin.dir)
    assert "taken as a backup" in twin.run("rota", "up")
    assert [twin.queued(each, "%r").split()[-1] for each in (job, waiting)] == ["JobHeldAfterRestore"] * 2
    check_ran_once(original.up(), job)


def test_a_stopped_cluster_goes_on_from_a_copy_and_only_from_there(make_cluster):
    original, moved = make_cluster(ONE_NODE).up(), make_cluster(ONE_NODE)
    job = original.submit("--begin=now+1hour", "--wrap", "true")
    original.run("rota", "down")
    copy_folder(original.dir, moved.dir)
    assert moved.up().queued(job, "%r") == "BeginTime"
    assert moved.submit("--hold", "--wrap", "true") == job + 1
    assert f"gone on from a copy in {moved.dir}" in original.refusal("rota", "up")


@pytest.mark.parametrize("original_stays", [False, True])
def test_a_second_copy_of_a_stopped_cluster_is_a_backup(make_cluster, original_stays):
    original, first, second = make_cluster(ONE_NODE).up(), make_cluster(ONE_NODE), make_cluster(ONE_NODE)
    job = original.submit("--begin=now+1hour", "--wrap", "true")
    original.run("rota", "down")
    for each in (first, second):
        copy_folder(original.dir, each.dir)
    first.up()
    if not original_stays:
        shutil.rmtree(original.dir)
    assert second.up().queued(job, "%r") == "JobHeldAfterRestore"


@pytest.mark.parametrize("restarts_between", [False, True])
def test_a_folder_that_is_overwritten_with_its_older_copy_is_a_backup(make_cluster, restarts_between):
    cluster, old = make_cluster(ONE_NODE).up(), make_cluster(ONE_NODE)
    if restarts_between:
        cluster.run("rota", "down")
    copy_folder(cluster.dir, old.dir)
    later = cluster.up().submit("--hold", "--wrap", "true")
    cluster.run("rota", "down")
    copy_folder(old.dir, cluster.dir)
    shutil.rmtree(old.dir)
    assert cluster.up().submit("--hold", "--wrap", "true") > later + 1_000_000


def test_a_database_that_is_loaded_from_an_older_dump_is_a_backup(database, make_cluster):
    url = database.new_database()
    cluster = make_cluster(f"{ONE_NODE}StateDatabase={url}\n").up()
    job = cluster.submit("--begin=now+1hour", "--wrap", "true")
    dump = cluster.run(f"{postgres.BIN}/pg_dump", "--clean", url)
    cluster.run("scontrol", "update", f"JobId={job}", "StartTime=now")
    cluster.wait_done(job)
    cluster.run("rota", "down")
    cluster.run(f"{postgres.BIN}/psql", "-q", url, stdin=dump + "\n")
    assert "taken as a backup" in cluster.run("rota", "up")
    assert cluster.queued(job, "%r") == "JobHeldAfterRestore"


def test_a_standby_that_starts_first_on_an_older_dump_notices_too(database, make_cluster):
    url = database.new_database()
    leader = make_cluster(f"{ONE_NODE}StateDatabase={url}\n")
    standby, addresses = leader.machine("standby"), (free_address(), free_address())
    leader.up("--listen", addresses[0], "--advertise", ",".join(addresses))
    standby.up("--standby", "--config", leader.config, "--listen", addresses[1])
    dump = leader.run(f"{postgres.BIN}/pg_dump", "--clean", url)
    later = leader.submit("--hold", "--wrap", "true")

    def marks(cluster):
        return [path.name for path in cluster.dir.glob("local/reached-*")]
    wait_until(lambda: marks(standby) == marks(leader) and int(marks(leader)[0].split("-")[-1], 16) == int(
        leader.run(f"{postgres.BIN}/psql", "-Atc", "SELECT max(position) FROM events", url)))
    standby.kill("controller")
    leader.kill("controller")
    leader.run(f"{postgres.BIN}/psql", "-q", url, stdin=dump + "\n")
    assert standby.up().submit("--hold", "--wrap", "true") > later + 1_000_000


def test_a_copy_that_fails_to_start_leaves_the_original_free(make_cluster):
    original, copy = make_cluster(ONE_NODE).up(), make_cluster(ONE_NODE)
    job = original.submit("--begin=now+1hour", "--wrap", "true")
    original.run("rota", "down")
    copy_folder(original.dir, copy.dir)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in copy.refusal("rota", "up", "--listen", "%s:%d" % taken.getsockname())
    shutil.rmtree(copy.dir)
    assert original.up().queued(job, "%r") == "BeginTime"


def test_a_database_that_outlasts_the_folder_runs_no_job_twice_at_once(database, make_cluster):
    url = database.new_database()
    cluster = make_cluster(f"{ONE_NODE}SlurmdTimeout=4\nKillWait=1\nStateDatabase={url}\n").up()
    job = cluster.submit("--wrap", f"exec 9>lock; flock -n 9 || echo >twice; echo $$ >>pids; {cluster.gate}")
    first, controller = int(cluster.wait_text("pids")), cluster.pid("controller")
    shutil.rmtree(cluster.dir)
    wait_until(lambda: not process_state(controller))
    up = "rota", "up", "--config", cluster.config, "--local-nodes"
    wait_until(lambda: cluster.attempt(*up).returncode == 0)
    cluster.open_gate()
    cluster.wait_state(job, "COMPLETED")
    assert not process_state(first) and not (cluster.work / "twice").exists()


def test_a_job_that_outlives_its_cluster_cannot_act_on_the_next(make_cluster):
    cluster = make_cluster(ONE_NODE).up()
    job = cluster.submit("-o", "old", "--wrap", f"echo >began; {cluster.gate}; scancel $SLURM_JOB_ID")
    cluster.wait_text("began")
    shutil.rmtree(cluster.dir)
    assert cluster.up().submit("--hold", "--wrap", "true") == job
    cluster.open_gate()
    assert "has been removed" in cluster.wait_text("old")
    assert cluster.queued(job, "%T") == "PENDING"


def test_leaving_from_a_clone_leaves_the_node_in_the_cluster(make_cluster):
    head = make_cluster().listen()
    assert "no longer part" in clone(head, head.join("w1")).run("rota", "leave")
    assert head.run("srun", "echo", "fine") == "fine"


@pytest.mark.parametrize("is_put_back", [False, True])
def test_a_copy_that_the_cluster_has_outrun_is_a_backup(make_cluster, is_put_back):
    original, old = make_cluster(ONE_NODE).up(), make_cluster(ONE_NODE)
    original.run("rota", "down")
    copy_folder(original.dir, old.dir)
    later = original.up().submit("--hold", "--wrap", "true")
    original.run("rota", "down")
    if is_put_back:
        shutil.rmtree(original.dir)
        old.dir.rename(original.dir)
    assert (original if is_put_back else old).up().submit("--hold", "--wrap", "true") > later + 1_000_000


def test_daemons_end_when_their_folder_has_gone_and_their_jobs_finish(make_cluster):
    cluster = make_cluster(ONE_NODE + "SlurmdTimeout=2\n").up("--listen", address := free_address())
    job = start_gated(cluster)
    old = [cluster.pid("controller"), cluster.pid("agent-n1")]
    shutil.rmtree(cluster.dir)
    cluster.up("--listen", address)
    wait_until(lambda: not any(map(process_state, old)))
    # This outlasts the lease that the first job had.
    assert cluster.run("sbatch", "--parsable", "-W", "-o", "new", "--wrap", "sleep 2.5; echo new") == str(job)
    assert cluster.log().count("node n1 is here") == 1
    cluster.open_gate()
    assert cluster.wait_text(f"slurm-{job}.out") == "ended\n"


def test_a_joined_agent_whose_folder_has_gone_hands_its_jobs_back(make_cluster):
    head = make_cluster().listen()
    node = head.join("w1")
    job, agent = start_gated(head), node.pid("agent-w1")
    shutil.rmtree(node.dir)
    wait_until(lambda: not process_state(agent))
    assert head.queued(job, "%T") == "PENDING"
    node.run("rota", "join", head.run("rota", "token"), "--name", "w1")
    head.open_gate()
    head.wait_state(job, "COMPLETED")


def test_the_jobs_of_an_earlier_cluster_in_the_folder_do_not_pass_for_the_new_ones(make_cluster):
    cluster = make_cluster(ONE_NODE).up()
    job = start_gated(cluster)
    cluster.kill("controller", "agent-n1")
    for path in cluster.dir.glob("rota.db*"):
        path.unlink()
    assert cluster.up().submit("-o", "new", "--wrap", "echo new") == job
    cluster.wait_state(job, "COMPLETED")
    assert cluster.wait_text("new") == "new\n"


@pytest.mark.parametrize("agent_is_slow", [False, True])
def test_joining_straight_after_a_removal_works(make_cluster, agent_is_slow):
    head = make_cluster().listen()
    node, token = head.join("w1"), head.run("rota", "token")
    for _ in range(5):
        agent = node.pid("agent-w1")
        os.kill(agent, signal.SIGSTOP if agent_is_slow else 0)
        head.run("rota", "remove", "w1")
        with node.start("rota", "join", token, "--name", "w1") as joining:
            if agent_is_slow:
                os.kill(agent, signal.SIGCONT)
            assert joining.wait() == 0, joining.stderr.read()
        assert head.run("sinfo", "-hN", "-n", "w1", "-o", "%T") == "idle"
