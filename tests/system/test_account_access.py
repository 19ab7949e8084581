"""Naming an account gives a user nothing unless the account lists them."""
import pytest

CONFIG = """\
NodeName=n[1-2] CPUs=4
PartitionName=all Nodes=n1 Default=YES
PartitionName=owners Nodes=n2 AllowAccounts=grant
"""
JOB = ["sbatch", "--hold", "--wrap", "true"]


@pytest.fixture
def c(users, make_cluster):
    return make_cluster(CONFIG).up()


def manage(cluster, words):
    cluster.run("sacctmgr", "-i", *words.split())


def test_no_other_account_takes_a_user_out_of_a_limit(c, users):
    alice = c.as_user(users[0])
    manage(c, "add account physics")
    manage(c, "add account optics,spare Parent=physics GrpTRES=cpu=1")
    manage(c, f"add user {users[0].pw_name} Account=optics")
    job = alice.submit(*JOB[1:])
    assert "ask for less" in alice.refusal(*JOB, "-c", "4")
    for account in "physics", "spare", "root", "unknown":
        assert alice.refusal(*JOB, "-A", account)
        assert alice.refusal("scontrol", "update", f"JobId={job}", f"Account={account}")
        assert alice.attempt("qalter", "-P", account, job).returncode
    assert c.queued(job, "%a") == "optics"


def test_a_user_whose_default_account_goes_falls_to_another_of_theirs(c, users):
    manage(c, "add account first,second GrpTRES=cpu=1")
    manage(c, f"add user {users[0].pw_name} Account=first,second")
    manage(c, f"delete user {users[0].pw_name} Account=first")
    alice = c.as_user(users[0])
    assert c.queued(alice.submit(*JOB[1:]), "%a") == "second"
    assert "not a user of account root" in alice.refusal(*JOB, "-A", "root")


def test_an_account_stays_closed_when_its_last_user_goes(c, users):
    alice, bob = (c.as_user(user) for user in users)
    manage(c, "add account grant")
    manage(c, f"add user {users[0].pw_name} Account=grant")
    job = alice.submit("-p", "owners", "--wrap", "true")
    c.wait_state(job, "COMPLETED")
    manage(c, f"delete user {users[0].pw_name}")
    for user in alice, bob:
        assert "not a user of account grant" in user.refusal(*JOB, "-A", "grant", "-p", "owners")
        user.run(*JOB)
    assert "not a user of account grant" in alice.refusal("scontrol", "requeue", job)


def test_a_label_opens_no_partition_and_no_reservation(c, users):
    alice = c.as_user(users[0])
    c.run("scontrol", "create", "reservation", "ReservationName=class", "StartTime=now", "Duration=60",
          "Nodes=n1", "Accounts=grant")
    job = alice.submit(*JOB[1:], "-A", "grant")
    assert "owner is not one" in alice.refusal(*JOB, "-A", "grant", "-p", "owners")
    assert "owner is not one" in alice.refusal("scontrol", "update", f"JobId={job}", "Partition=owners")
    assert "other users, groups or accounts" in alice.refusal(*JOB, "-A", "grant", "--reservation=class")
    assert c.queued(alice.submit(*JOB[1:], "-A", "grant", "-p", "owners,all"), "%P") == "all"

    manage(c, "add account grant")
    manage(c, f"add user {users[0].pw_name} Account=grant")
    alice.run(*JOB, "-p", "owners")
    alice.run(*JOB, "--reservation=class")
