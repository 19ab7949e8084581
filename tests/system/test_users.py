"""Tests a cluster that root starts for everyone, as real unprivileged users meet it."""
import os
import resource
import stat

import pytest

from harness import wait_until

EXTRA_GROUP = 54321


@pytest.fixture
def head(users, make_cluster):
    cluster = make_cluster("").listen()
    cluster.join("far", "--cpus=4")
    return cluster


def test_a_job_has_its_owners_identity_limits_and_umask(head, users):
    def set_up_shell():
        os.umask(0o027)
        resource.setrlimit(resource.RLIMIT_NOFILE, (333, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))

    user = users[0]
    alice = head.join("door", "--login").as_user(user, [EXTRA_GROUP])
    job = alice.submit("--wrap", "id -u; id -G; umask; ulimit -n; srun id -u", preexec_fn=set_up_shell)
    assert head.output_of(job).splitlines() == [
        f"{user.pw_uid}", f"{user.pw_gid} {EXTRA_GROUP}", "0027", "333", f"{user.pw_uid}"]
    output = (head.work / f"slurm-{job}.out").stat()
    assert (output.st_uid, stat.S_IMODE(output.st_mode)) == (user.pw_uid, 0o640)


def test_output_is_opened_as_the_owner(head, users):
    precious = head.root / "precious"
    precious.write_text("untouched")
    (head.work / "link").symlink_to(precious)
    for path in precious, "link", head.root / "new" / "file":
        head.wait_state(head.as_user(users[0]).submit("-o", path, "--wrap", "echo mine"), "FAILED")
    assert precious.read_text() == "untouched" and not (head.root / "new").exists()


@pytest.mark.parametrize("place", ["controller", "login"])
def test_nobody_can_touch_or_read_anothers_job(head, users, place):
    machine = head if place == "controller" else head.join("door", "--login")
    alice, bob = (machine.as_user(user) for user in users)
    job = alice.submit("--wrap", f"srun sh -c 'echo up; {head.gate}' # s3cret", env={"KEY": "s3cret"})
    head.wait_text(f"slurm-{job}.out")
    for command in (["scancel", job], ["scancel", "-s", "USR1", job], ["scancel", f"{job}.0"],
                    ["scontrol", "requeue", job], ["scontrol", "suspend", job],
                    ["scontrol", "update", f"JobId={job}", "Name=taken"], ["sattach", f"{job}.0"],
                    ["srun", f"--jobid={job}", "--overlap", "true"], ["rota", "logs", job],
                    ["scontrol", "write", "batch_script", job, "-"], ["sbatch", "--uid=0", "--wrap=true"]):
        result = bob.attempt(*command)
        assert result.stderr and not result.stdout, command
    for command in (["scontrol", "-dd", "show", "job", job], ["squeue", "-s"], ["squeue", "-o", "%all"],
                    ["sacct", "-aP", "-o", "SubmitLine"], ["rota", "why", job], ["rota", "usage", job]):
        assert "s3cret" not in bob.attempt(*command).stdout, command
    assert bob.attempt("grep", "-rls", "s3cret", *head.root.glob("**/state/**/*")).stdout == ""
    assert head.queued(job, "%T %j") == "RUNNING wrap"
    assert "s3cret" in alice.run("scontrol", "write", "batch_script", job, "-")
    alice.run("scancel", job)
    head.wait_state(job, "CANCELLED")


def test_admin_verbs_need_root_or_a_named_operator(head, users):
    door = head.join("door", "--login")
    alice, bob = (door.as_user(user) for user in users)
    job = alice.submit("--hold", "--wrap", "true")
    drain = ["scontrol", "update", "NodeName=far", "State=DRAIN", "Reason=test"]
    for command in drain, ["scontrol", "reconfigure"], ["rota", "remove", "far"], ["scontrol", "shutdown"]:
        assert bob.attempt(*command).returncode, command
    assert "another user" in bob.refusal("rota", "down") and bob.refusal("rota", "leave")

    head.config.write_text(f"Operators={users[1].pw_name},@{EXTRA_GROUP},no-such-user\n")
    head.run("scontrol", "reconfigure")
    assert "no-such-user" in head.run("rota", "status")
    assert "operator" in alice.refusal(*drain)
    door.as_user(users[0], [EXTRA_GROUP]).run(*drain)
    bob.run("scancel", job)
    head.wait_state(job, "CANCELLED")
    assert "operator" in head.nodes[0].as_user(users[1]).refusal(*drain), "not from a compute node"


def test_an_operator_cannot_run_code_as_another_user(head, users):
    head.config.write_text(f"Operators={users[1].pw_name}\n")
    head.run("scontrol", "reconfigure")
    job = head.submit("--wrap", head.gate)
    head.wait_state(job, "RUNNING")
    operator = head.as_user(users[1])
    assert operator.attempt("srun", f"--jobid={job}", "--overlap", "id", "-u").stdout == ""
    assert "leave out --trust" in operator.refusal("rota", "token", "--trust=admins")


def test_a_compute_node_is_believed_only_as_far_as_its_token_said(head, users):
    far = head.nodes[0]
    assert "not trusted to act for root" in far.refusal("sbatch", "--wrap", "true")
    assert "may not ask for tokens" in far.as_user(users[0]).refusal("rota", "token")
    job = far.as_user(users[0], [0]).submit("--wrap", "id -G")
    assert head.output_of(job) == f"{users[0].pw_gid}\n", "a group that the user does not have was believed"

    wary = head.join("wary", token=head.run("rota", "token", "--trust=jobs")).as_user(users[0])
    assert "no job there" in wary.refusal("sbatch", "--wrap", "true")
    assert "wary" in wary.run("sinfo")
    job = head.as_user(users[0]).submit("-w", "wary", "--wrap", "srun echo a step")
    assert head.output_of(job) == "a step\n"


def test_a_users_token_adds_a_node_for_that_user_alone(head, users):
    alice, bob = (head.as_user(user) for user in users)
    token = alice.run("rota", "token")
    assert "run `rota join` as that user" in bob.machine("x").refusal("rota", "join", token, "--name=x")
    assert "has a node far" in alice.machine("far").refusal("rota", "join", token, "--name=far")
    own = alice.join("own", token=token)
    assert head.output_of(own.submit("-w", "own", "--wrap", "id -u")) == f"{users[0].pw_uid}\n"

    # On such a machine, not even root can act as any other user.
    rooted = head.join("rooted", token=token)
    assert "speaks for user" in rooted.as_user(users[1]).refusal("squeue")
    assert head.queued(rooted.submit("--hold", "--wrap", "true"), "%u") == users[0].pw_name

    head.run("scontrol", "update", "NodeName=far", "State=DRAIN", "Reason=test")
    others = [bob.submit("--wrap", "true"), head.submit("--wrap", "true")]
    head.output_of(alice.submit("--wrap", "true"))
    assert [head.queued(job, "%T") for job in others] == ["PENDING", "PENDING"]
    assert "operator" in bob.refusal("rota", "remove", "own")
    alice.run("rota", "remove", "own")
    wait_until(lambda: not (own.dir / "node.pem").exists())


def test_a_users_cluster_takes_that_users_machines_only(users, make_cluster):
    root = make_cluster()
    alice = root.as_user(users[0]).machine("head").listen()
    token = alice.run("rota", "token")
    assert "as that user" in root.machine("far").refusal("rota", "join", token, "--name=far")
    assert alice.join("far", token=token).run("srun", "id", "-u") == f"{users[0].pw_uid}"
