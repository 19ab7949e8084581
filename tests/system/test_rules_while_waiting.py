"""The rules may change while a job waits. The job then obeys the new rules, and is never lost."""
import subprocess

import pytest

from harness import wait_until
from test_lost_groups import GID, Databases

GPUS = ("NodeName=g1 CPUs=32 Gres=gpu:16\nPartitionName=p Nodes=ALL Default=YES\n"
        "PartitionName=other Nodes=ALL DenyAccounts=optics\n")
GROUPS = ("NodeName=n1 CPUs=4\nPartitionName=all Nodes=ALL Default=YES\n"
          "PartitionName=closed Nodes=ALL AllowGroups={}\nPartitionName=staff Nodes=ALL RootOnly=YES\n")


def wait_reason(cluster, job, reason):
    wait_until(lambda: cluster.queued(job, "%T %r") == f"PENDING {reason}")


def define_accounts(cluster, user):
    cluster.run("sacctmgr", "-i", "add", "account", "physics")
    cluster.run("sacctmgr", "-i", "add", "account", "optics", "Parent=physics", "GrpTRES=gres/gpu=8")
    cluster.run("sacctmgr", "-i", "add", "user", user.pw_name, "Account=optics")


def test_a_label_that_becomes_an_account_escapes_no_limit(make_cluster, users):
    head = make_cluster(GPUS).up()
    alice, bob = (head.as_user(user) for user in users)
    parent = alice.submit("--hold", "-A", "physics", "--gres=gpu:12", "--wrap", "true")
    head.run("scontrol", "update", "PartitionName=p", "State=DOWN")
    outsider = bob.submit("-A", "optics", "--wrap", "true")
    define_accounts(head, users[0])
    head.run("scontrol", "update", "PartitionName=p", "State=UP")
    alice.run("scontrol", "release", parent)
    for job in parent, outsider:
        wait_reason(head, job, "InvalidAccount")
    assert "not a user of account physics" in alice.run("rota", "why", parent)

    head.run("sacctmgr", "-i", "add", "user", users[1].pw_name, "Account=optics")
    head.wait_state(outsider, "COMPLETED")
    assert "AssocGrpGRES" in alice.refusal("scontrol", "update", f"JobId={parent}", "Account=optics")
    alice.run("scontrol", "update", f"JobId={parent}", "Account=optics", "Gres=gpu:8")
    head.wait_state(parent, "COMPLETED")


def test_a_job_with_no_account_gets_its_owners_new_one(make_cluster, users):
    head = make_cluster(GPUS).up()
    alice = head.as_user(users[0])
    large, small, denied = (alice.submit("--hold", option, "--wrap", "true")
                            for option in ("--gres=gpu:12", "--partition=other,p", "--partition=other"))
    define_accounts(head, users[0])
    alice.run("scontrol", "release", large, small, denied)
    head.wait_state(small, "COMPLETED")
    assert head.accounted(small, "Account,Partition", "-X") == ["optics|p"]
    wait_reason(head, large, "AssocGrpGRES")
    wait_reason(head, denied, "AccessDenied")
    assert "takes no jobs with --account=optics" in alice.run("rota", "why", denied)


@pytest.fixture
def grouped(users, make_cluster):
    """Starts a cluster with its own /etc/group, in which the second user is in the group `project`."""
    if subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode:
        pytest.skip("making a mount namespace is not allowed here")

    def start(config):
        head = make_cluster(config)
        databases = Databases(head.root / "etc")
        databases.set_members(users[1])
        head.host = databases.host
        return head.up(), head.as_user(users[1], [GID]), databases

    return start


def test_a_job_runs_in_its_open_partition_once_its_owner_has_left_the_group(grouped):
    head, alice, databases = grouped(GROUPS.format("project"))
    jobs = [alice.submit("--hold", "-p", names, "--wrap", "true") for names in ("all,closed", "closed,all")]
    databases.set_members()
    head.run("scontrol", "release", *jobs)
    for job in jobs:
        head.wait_state(job, "COMPLETED")
        assert head.accounted(job, "Partition", "-X") == ["all"]


def test_a_former_member_of_the_operators_group_enters_no_restricted_partition(grouped):
    head, alice, databases = grouped("Operators=@project\n" + GROUPS.format("root"))
    head.wait_state(alice.submit("-p", "closed", "--wrap", "true"), "COMPLETED")
    jobs = [alice.submit("--hold", "-p", name, "--wrap", "touch ran") for name in ("closed", "staff")]
    databases.set_members()
    head.run("scontrol", "release", *jobs)
    for job in jobs:
        head.wait_state(job, "FAILED")
    assert not (head.work / "ran").exists()


def test_an_operator_who_was_dropped_from_the_file_enters_no_restricted_partition(make_cluster, users):
    line = f"Operators={users[0].pw_name}\n"
    head = make_cluster(line + GROUPS.format("root")).up()
    alice = head.as_user(users[0])
    job = alice.submit("--hold", "-p", "closed", "--wrap", "true")
    head.config.write_text(head.config.read_text().replace(line, ""))
    head.run("scontrol", "reconfigure")
    alice.run("scontrol", "release", job)
    wait_reason(head, job, "AccessDenied")
    assert "no longer one" in alice.run("rota", "why", job)
    alice.run("scontrol", "update", f"JobId={job}", "Partition=all")
    head.wait_state(job, "COMPLETED")
