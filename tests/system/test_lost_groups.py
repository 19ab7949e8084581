"""A user who has lost a group can no longer use it. Each test has its own /etc/group and /etc/passwd."""
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness import free_address
from web import Server

GID = 54400
BIND = 'mount --bind "$0/group" /etc/group && mount --bind "$0/passwd" /etc/passwd && exec "$@"'


class Databases:
    """Holds copies of /etc/group and /etc/passwd, which processes on `host` see as the real files."""

    def __init__(self, folder):
        self.folder = folder
        folder.mkdir()
        self.host = SimpleNamespace(enter=["unshare", "--mount", "sh", "-c", BIND, folder])
        self.write("passwd", Path("/etc/passwd").read_text())
        self.set_members()

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def set_members(self, *users):
        members = ",".join(user.pw_name for user in users)
        self.write("group", Path("/etc/group").read_text() + f"project:x:{GID}:{members}\n")

    def set_entry(self, user, gid):
        """A gid of None removes the user."""
        lines = [line for line in Path("/etc/passwd").read_text().splitlines()
                 if not line.startswith(f"{user.pw_name}:")]
        if gid is not None:
            lines.append(f"{user.pw_name}:x:{user.pw_uid}:{gid}::/:/bin/sh")
        self.write("passwd", "\n".join(lines) + "\n")


@pytest.fixture
def site(users, make_cluster):
    """Alice is in a group that has its own partition. Her commands keep the group, as an old login does."""
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("making a mount namespace is not allowed here")
    user = users[1]  # systemd makes up an entry for the user `nobody`, who could therefore never be unknown.
    head = make_cluster("NodeName=n1 CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"
                        "PartitionName=closed Nodes=n1 AllowGroups=project\n")
    databases = Databases(head.root / "etc")
    databases.set_members(user)
    head.host = databases.host
    head.up("--listen", free_address())
    return SimpleNamespace(head=head, databases=databases, user=user, alice=head.as_user(user, [GID]),
                           own=f"{user.pw_gid}\n", both=f"{user.pw_gid} {GID}\n")


@pytest.mark.parametrize("how", ["removed", "deleted"])
def test_jobs_start_without_a_group_that_was_lost_since(site, how):
    head, alice = site.head, site.alice
    ended = alice.submit("--open-mode=truncate", "--wrap", "id -G")
    assert head.output_of(ended) == site.both
    held = alice.submit("--hold", "--wrap", "id -G")
    running = alice.submit("--wrap", f"id -G >up; {head.gate}; srun id -G; sbatch -Q -o child --wrap 'id -G'")
    waiting = alice.submit(f"--dependency={running}", "--wrap", "id -G")
    assert head.wait_text("up") == site.both

    if how == "removed":
        site.databases.set_members()
    else:
        site.databases.write("group", Path("/etc/group").read_text())
    alice.run("scontrol", "requeue", ended)
    head.run("scontrol", "release", held)
    head.open_gate()
    assert [head.output_of(job) for job in (ended, held, running, waiting)] == [site.own] * 4
    assert head.wait_text("child") == site.own
    assert alice.run("srun", "id", "-G") + "\n" == site.own


def test_a_lost_primary_group_gives_way_to_the_new_one(site):
    job = site.alice.submit("--hold", "--wrap", "id -G")
    site.databases.set_entry(site.user, GID)
    site.head.run("scontrol", "release", job)
    assert site.head.output_of(job) == f"{GID}\n"
    assert site.head.queued(site.alice.submit("--hold", "--wrap", "true"), "%G") == str(GID)


def test_output_is_not_read_with_a_lost_group(site):
    head, alice = site.head, site.alice
    job = alice.submit("-o", "out", "--wrap", "false")
    head.wait_done(job)
    secret = head.work / "secret"
    secret.write_text("error: s3cret\n")
    secret.chmod(0o640)
    head.run("chgrp", "project", secret)
    alice.run("ln", "-sf", "secret", "out")
    with Server(head) as server:
        token = alice.run("rota", "api-token")

        def readings():
            return [alice.attempt("rota", verb, job).stdout for verb in ("logs", "why")] + [
                server.call(f"/api/v1/jobs/{job}/logs", token=token).body.decode()]

        assert all("s3cret" in text for text in readings())
        site.databases.set_members()
        assert not any("s3cret" in text for text in readings())


def test_a_lost_group_opens_no_partition(site):
    head, alice = site.head, site.alice
    ended = alice.submit("-p", "closed", "--wrap", "true")
    head.wait_state(ended, "COMPLETED")
    held = alice.submit("-p", "closed", "--hold", "--wrap", "touch ran")
    head.run("scontrol", "update", f"JobId={held}", "Comment=an operator's change lifts nothing")
    elsewhere = alice.submit("--hold", "--wrap", "true")
    site.databases.set_members()
    for command in (["sbatch", "-p", "closed", "--wrap", "true"], ["scontrol", "requeue", ended],
                    ["scontrol", "update", f"JobId={elsewhere}", "Partition=closed"]):
        assert "is for the groups project" in alice.refusal(*command), command
    alice.run("scontrol", "release", held)
    head.wait_state(held, "FAILED")
    assert "no longer in the group" in alice.run("rota", "why", held) and not (head.work / "ran").exists()


def test_an_operator_by_group_loses_the_powers_with_it(site):
    head = site.head
    head.config.write_text(head.config.read_text() + "Operators=@project\n")
    head.run("scontrol", "reconfigure")
    job = head.submit("--hold", "--wrap", "true # s3cret")
    door = head.join("door", "--login", host=head.host).as_user(site.user, [GID])
    change = ["scontrol", "update", "NodeName=n1", "Comment=mine"]
    with Server(head) as server:
        token = site.alice.run("rota", "api-token")
        for place in site.alice, door:
            place.run(*change)
        assert server.post(f"/jobs/{job}/hold", token=token).status == 200

        site.databases.set_members()
        for place in site.alice, door:
            assert "operator" in place.refusal(*change)
            assert "s3cret" not in place.run("sacct", "-aP", "-j", job, "-o", "SubmitLine")
        assert server.post(f"/jobs/{job}/hold", token=token).status == 403


def test_a_users_node_does_not_keep_the_groups_of_its_token(site):
    own = site.alice.join("own", host=site.head.host)
    assert site.head.output_of(own.submit("-w", "n1", "--wrap", "id -G")) == site.both
    site.databases.set_members()
    assert site.head.output_of(own.submit("-w", "n1", "--wrap", "id -G")) == site.own


def test_a_node_that_does_not_know_the_user_goes_by_the_controllers_word(site):
    head, alice = site.head, site.alice
    bare = Databases(head.root / "bare")
    bare.set_entry(site.user, None)
    head.join("far", "--cpus=2", host=bare.host)
    ended = alice.submit("-w", "far", "--open-mode=truncate", "--wrap", "id -G")
    assert head.output_of(ended) == site.both
    site.databases.set_members()
    alice.run("scontrol", "requeue", ended)
    assert head.output_of(ended) == site.own
    assert head.output_of(alice.submit("-w", "far", "--wrap", "id -G")) == site.own


def test_a_group_that_root_grants_is_kept(site):
    site.databases.set_members()
    job = site.head.submit(f"--uid={site.user.pw_name}", "--gid=project", "--wrap", "id -g; srun id -g")
    assert site.head.output_of(job) == f"{GID}\n{GID}\n"
