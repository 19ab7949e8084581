"""Tests that PrivateData hides other users' jobs and use from every command."""
import json

from web import Server

NODE = "NodeName=n1 CPUs=1 Gres=gpu:1\n"
LISTINGS = (["squeue"], ["squeue", "--json"], ["sacct", "-a"], ["scontrol", "show", "job"],
            ["qstat", "-u", "*"], ["qstat", "-f"], ["qhost", "-j"])


def test_private_jobs_are_seen_only_by_owners_coordinators_and_operators(users, make_cluster):
    c = make_cluster(NODE + "PrivateData=jobs\n").up()
    alice, bob = (c.as_user(user) for user in users)
    c.run("sacctmgr", "-i", "add", "account", "optics")
    c.run("sacctmgr", "-i", "add", "user", ",".join(user.pw_name for user in users), "Account=optics")
    ended = bob.submit("-J", "secret", "--wrap", "true")
    c.wait_done(ended)
    running = bob.submit("-J", "secret", "--gres=gpu:1", "--wrap", "sleep 600")
    c.wait_state(running, "RUNNING")
    waiting = alice.submit("--wrap", "true")

    for listing in LISTINGS:
        assert "secret" not in alice.run(*listing), listing
    assert "secret" in bob.run("squeue") and "secret" in c.run("squeue")
    for job in ended, running:
        assert "no job" in alice.refusal("rota", "why", job)
        assert "no job" in alice.refusal("rota", "usage", job)
    assert "In the way is 1 job of other users" in " ".join(alice.run("rota", "why", waiting).split())
    assert "private" in alice.run("rota", "gpus") and "private" not in bob.run("rota", "gpus")
    events = map(json.loads, alice.run("rota", "events", "--after=0", "--no-follow").splitlines())
    assert {event["job"] for event in events if event["type"] == "job"} == {str(waiting)}
    with Server(c) as server:
        token = c.run("rota", "api-token", "--user", users[0].pw_name).split()[0]
        assert [job["job"] for job in server.get("/jobs", token=token)["jobs"]] == [str(waiting)]

    c.run("sacctmgr", "-i", "add", "coordinator", "Account=optics", f"Names={users[0].pw_name}")
    assert "secret" in alice.run("squeue")


def test_private_usage_hides_shares_and_history_but_not_the_queue(users, make_cluster):
    c = make_cluster(NODE + "PrivateData=usage\n").up()
    alice, bob = (c.as_user(user) for user in users)
    c.wait_done(bob.submit("--wrap", "true"))
    held = bob.submit("--hold", "--wrap", "true")
    name = users[1].pw_name
    assert name in alice.run("squeue")
    for listing in ["sshare", "-a"], ["sacct", "-a", "-o", "User"], ["rota", "report"]:
        assert name in c.run(*listing) and name not in alice.run(*listing), listing
    assert alice.refusal("rota", "usage", held) and bob.run("rota", "why", held)


def test_private_events_hide_when_nodes_were_down(users, make_cluster):
    c = make_cluster(NODE + "PrivateData=events\n").up()
    alice = c.as_user(users[0])
    c.run("scontrol", "update", "NodeName=n1", "State=DOWN", "Reason=repair")
    for listing in ["sacctmgr", "show", "event"], ["rota", "events", "--after=0", "--no-follow"]:
        assert "n1" in c.run(*listing) and "n1" not in alice.run(*listing), listing
