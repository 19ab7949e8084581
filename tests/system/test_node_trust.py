"""Tests what root and operators can do from a compute node, which is not trusted with their powers."""
import pytest

from harness import free_address, wait_until

DRAIN_HEAD = ["scontrol", "update", "NodeName=head", "State=DRAIN", "Reason=taken"]
ELSEWHERE = "the controller's host or a login node"


@pytest.fixture
def head(users, make_cluster):
    """The second user is an operator. Root has a job on the compute node, so root's commands count there."""
    cluster = make_cluster(f"NodeName=head CPUs=4\nOperators={users[1].pw_name}\n")
    cluster.up("--listen", free_address())
    cluster.as_user(users[1])
    cluster.join("far", "--cpus=4")
    cluster.wait_state(cluster.submit("-w", "far", "--wrap", cluster.gate), "RUNNING")
    return cluster


@pytest.fixture(params=["operator", "root"])
def admin(request, head, users):
    """Gives one user's view of the cluster from the controller's host, and from the compute node."""
    places = head, head.nodes[0]
    return places if request.param == "root" else [place.as_user(users[1]) for place in places]


def test_an_admins_job_from_a_compute_node_stays_off_trusted_nodes(head, admin):
    at_head, at_far = admin
    head.join("inner", "--cpus=2", token=head.run("rota", "token", "--trust=admins"))
    for node in "head", "inner":
        assert ELSEWHERE in at_far.refusal("srun", "-w", node, *DRAIN_HEAD)
        assert ELSEWHERE in at_far.refusal("sbatch", "-w", node, "--wrap", "true")
    assert at_far.run("srun", "printenv", "SLURMD_NODENAME") == "far"
    assert ELSEWHERE in head.output_of(at_far.submit("--wrap", "sbatch -w head --wrap true"))

    head.run("scontrol", "update", "NodeName=far", "State=DRAIN", "Reason=test")
    confined = at_far.submit("--wrap", "echo $SLURMD_NODENAME")
    head.wait_done(at_head.submit("--wrap", "true"))
    head.kill("controller")
    head.up()
    head.wait_done(at_head.submit("--wrap", "true"))
    assert head.queued(confined, "%T") == "PENDING"
    head.run("scontrol", "update", "NodeName=far", "State=RESUME")
    assert head.output_of(confined) == "far\n"


def test_a_compute_node_cannot_reach_into_an_admins_job_on_a_trusted_node(head, admin):
    at_head, at_far = admin
    ended = at_head.submit("-w", "head", "--wrap", "echo s3cret; false")
    job = at_head.submit("-w", "head", "--wrap", f"srun sh -c 'echo up; {head.gate}'")
    held = at_head.submit("-w", "head", "--hold", "--wrap", "true")
    head.wait_done(ended)
    head.wait_text(f"slurm-{job}.out")
    for command in (["srun", f"--jobid={job}", "--overlap", *DRAIN_HEAD], ["sattach", f"{job}.0"],
                    ["sbcast", f"--jobid={job}", "/etc/passwd", head.work / "copy"], ["rota", "logs", ended],
                    ["scontrol", "requeue", job], ["scontrol", "requeue", ended],
                    ["scontrol", "update", f"JobId={job}", "Name=other"],
                    ["scontrol", "update", f"JobId={held}", f"StdOut={head.work}/other"]):
        result = at_far.attempt(*command)
        assert result.returncode and ELSEWHERE in result.stderr, command
    assert "s3cret" not in at_far.run("rota", "why", ended)
    assert at_head.run("srun", f"--jobid={job}", "--overlap", "echo", "mine") == "mine"


def test_a_job_that_a_compute_node_has_changed_stays_off_trusted_nodes(head, admin):
    at_head, at_far = admin
    job = at_head.submit("-w", "far", "--wrap", head.gate)
    head.wait_state(job, "RUNNING")
    at_far.run("scontrol", "update", f"JobId={job}", "Name=changed")
    at_head.run("scontrol", "requeuehold", job)
    head.wait_state(job, "PENDING")
    assert ELSEWHERE in at_head.refusal("scontrol", "update", f"JobId={job}", "ReqNodeList=head")


def test_root_on_a_compute_node_cannot_go_by_way_of_an_operator(head, users):
    result = head.nodes[0].attempt("sbatch", f"--uid={users[1].pw_name}", "-w", "head", "--wrap", "true")
    assert result.returncode and ELSEWHERE in result.stderr


def test_ordinary_users_reach_every_node_from_a_compute_node(head, users):
    alice = head.nodes[0].as_user(users[0])
    assert alice.run("srun", "-w", "head", "printenv", "SLURMD_NODENAME") == "head"
    job = head.as_user(users[0]).submit("-w", "head", "--wrap", head.gate)
    head.wait_state(job, "RUNNING")
    assert alice.run("srun", f"--jobid={job}", "--overlap", "echo", "mine") == "mine"


def test_root_on_a_node_may_drain_and_resume_that_node_alone(users, make_cluster):
    head = make_cluster("").listen()
    far, other = head.join("far"), head.join("other")

    def order(node, *settings):
        return ["scontrol", "update", f"NodeName={node}", *settings]

    for reason in "disk full", "disk gone":
        far.run(*order("far", "State=DRAIN", f"Reason={reason}"))
        assert head.run("sinfo", "-h", "-n", "far", "-o", "%T %E") == f"drained {reason}"
    assert other.refusal(*order("far", "State=RESUME"))
    assert far.as_user(users[0]).refusal(*order("far", "State=RESUME"))
    far.run(*order("far", "State=RESUME"))
    for nodes in "other", "far,other", "ALL":
        assert far.refusal(*order(nodes, "State=DRAIN", "Reason=test"))
    assert "only drain itself" in far.refusal(*order("far", "State=DOWN", "Reason=test"))
    assert head.run("sinfo", "-h", "-n", "far,other", "-o", "%T") == "idle"

    head.run(*order("far", "State=DRAIN", "Reason=in doubt"))
    far.run(*order("far", "State=DRAIN", "Reason=mine now"))
    assert "an operator took" in far.refusal(*order("far", "State=RESUME"))
    assert head.run("sinfo", "-h", "-n", "far", "-o", "%T %E") == "drained in doubt"


def test_a_health_check_drains_and_resumes_its_own_node(users, make_cluster):
    head = make_cluster("")
    check, sick = head.root / "check", head.root / "sick"
    check.write_text(f"""#!/bin/sh
[ "$SLURMD_NODENAME" = far ] || exit 0
if [ -e {sick} ]; then set -- State=DRAIN Reason=sick; else set -- State=RESUME; fi
scontrol update NodeName=far "$@"
""")
    check.chmod(0o755)
    sick.touch()
    head.config.write_text(f"HealthCheckProgram={check}\nHealthCheckInterval=1\n")
    head.listen().join("far")
    wait_until(lambda: head.run("sinfo", "-h", "-n", "far", "-o", "%T %E") == "drained sick")
    sick.unlink()
    head.wait_node("far", "idle")
