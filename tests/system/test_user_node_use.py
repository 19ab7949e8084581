"""A user's own node hides no use of the site's nodes, and is in no reservation."""
import pytest

from harness import free_address, wait_until


@pytest.fixture
def head(users, make_cluster):
    return make_cluster("NodeName=n1 CPUs=2\n").up("--listen", free_address())


def cpu_seconds(viewer):
    return int(viewer.run("sreport", "-nP", "-t", "seconds", "cluster", "utilization", "start=now-1hour",
                          "end=now+1hour", "format=allocated"))


@pytest.mark.parametrize("own", ["a-own", "z-own"])
def test_shrinking_neither_hides_the_sites_part_nor_shows_the_users(head, users, own):
    """A job keeps its first node, so the name of the user's node decides which node is given back."""
    alice = head.as_user(users[0])
    alice.join(own, "--cpus=5000")
    job = alice.submit("-N2", "--exclusive", "--wrap", f"{head.gate}; rota shrink --nodes 1")
    wait_until(lambda: cpu_seconds(head) >= 4)
    head.open_gate()
    head.wait_state(job, "COMPLETED")
    assert 4 <= cpu_seconds(head) < 5000 <= cpu_seconds(alice)
    assert users[0].pw_name in head.run("rota", "report") and users[0].pw_name in head.run("qacct", "-o")


def test_a_reservation_takes_only_the_sites_nodes(head, users):
    alice = head.as_user(users[0])
    alice.join("own", "--cpus=5000")
    head.wait_state(alice.submit("-w", "own", "--wrap", head.gate), "RUNNING")
    create = ["scontrol", "create", "reservation", "StartTime=now+1hour", "Duration=5", "Users=root"]
    assert "a user's own" in head.refusal(*create, "Nodes=own")
    head.run(*create, "Nodes=ALL")
    assert "Nodes=n1 NodeCnt=1 CoreCnt=2 " in head.run("scontrol", "show", "reservations")
    head.open_gate()
