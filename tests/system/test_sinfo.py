"""Tests sinfo, as people and tools call it."""
import json

from harness import wait_until


def sinfo(lab, *arguments, **options):
    return lab.run("sinfo", "-h", *arguments, **options).splitlines()


def test_default_views(lab):
    assert lab.run("sinfo").splitlines() == [
        "PARTITION AVAIL  TIMELIMIT  NODES  STATE NODELIST",
        "regular*     up   infinite      3   idle n[1-3]",
        "short        up      10:00      3   idle n[1-3]",
        "gpuq         up 2-00:00:00      1   idle g1"]
    assert sinfo(lab, "-s", "-p", "gpuq") == ["gpuq         up 2-00:00:00          0/1/0/1 g1"]
    assert sinfo(lab, "-N", "-n", "n1") == [
        "n1             1  regular* idle  ", "n1             1     short idle  "]
    assert sinfo(lab, "-p", "short", "-t", "down") == ["short        up      10:00      0    n/a "]


def test_nodes_share_a_line_when_it_reads_the_same(lab):
    assert sinfo(lab, "-o", "%D %N %c") == ["4 g1,n[1-3] 4+"]
    assert sinfo(lab, "-e", "-o", "%N %c", "-S", "-c") == ["g1 8", "n[1-3] 4"]
    assert sinfo(lab, env={"SINFO_FORMAT": "%N %G"}) == ["n[1-3] (null)", "g1 gpu:a100:2"]


def test_states_follow_jobs_and_drains(lab):
    for node, cpus in ("n1", 4), ("n2", 1):
        lab.wait_state(lab.submit("-w", node, "-c", cpus, "--wrap", lab.gate), "RUNNING")
    assert sinfo(lab, "-p", "regular", "-o", "%N %t %C") == [
        "n2 mix 1/3/0/4", "n1 alloc 4/0/0/4", "n3 idle 0/4/0/4"]
    lab.run("scontrol", "update", "NodeName=n[2-3]", "State=DRAIN", "Reason=bad disk")
    assert sinfo(lab, "-p", "regular", "-o", "%F %C") == ["2/0/1/3 5/0/7/12"]
    assert sinfo(lab, "-R", "-o", "%N %T %E") == ["n2 draining bad disk", "n3 drained bad disk"]
    for states, nodes in [("drain", "n[2-3]"), ("drained", "n3"), ("idle&~drain", "g1"),
                          ("mix,idle", "g1,n[2-3]")]:
        assert sinfo(lab, "-t", states, "-o", "%N") == [nodes]
    assert "Bad state string" in lab.refusal("sinfo", "-t", "busy")


def test_a_silent_node_is_starred(lab):
    lab.kill("agent-n3")
    assert wait_until(lambda: sinfo(lab, "-d", "-o", "%N %t"))[0] in ("n3 idle*", "n3 down*")
    assert sinfo(lab, "-r", "-o", "%N") == ["g1,n[1-2]"]


def test_columns_of_names_grow_to_fit(make_cluster):
    cluster = make_cluster("NodeName=a-long-node-name CPUs=1\nPartitionName=a-long-partition Nodes=ALL\n")
    assert cluster.up().run("sinfo", "-N").splitlines() == [
        "NODELIST          NODES         PARTITION STATE ",
        "a-long-node-name      1 a-long-partition* idle  "]


def test_every_field_has_one_cell_even_without_nodes(lab):
    fields = lab.run("sinfo", "--helpFormat").split()
    lines = sinfo(lab, "-n", "g1", "-O", ",".join(f"{field}:^" for field in fields))
    assert [line.count("^") for line in lines] == [len(fields)] * 3


def test_json_has_slurms_shapes(lab):
    [group] = json.loads(lab.run("sinfo", "--json", "-p", "short", "-n", "n[1-2]"))["sinfo"]
    assert group["node"]["state"] == ["IDLE"] and group["nodes"]["nodes"] == ["n1", "n2"]
    assert group["cpus"]["total"] == 8 and group["memory"]["minimum"] == 4000
    assert group["partition"]["nodes"]["total"] == 3
    assert group["partition"]["maximums"]["time"]["number"] == 10


def test_nodes_show_the_reservations_that_have_begun(lab):
    for settings in "Nodes=n1 Start=now", "Nodes=n2 Start=now Flags=MAINT", "Nodes=n3 Start=now+1hour":
        lab.run("scontrol", "create", "reservation", "Duration=10", "Users=root", *settings.split())
    assert lab.run("sinfo", "-hN", "-p", "regular", "-o", "%t").split() == ["resv", "maint", "idle"]
    assert lab.run("sinfo", "-h", "-t", "maint", "-o", "%N") == "n2"
    assert "State=IDLE+MAINTENANCE+RESERVED " in lab.run("scontrol", "show", "node", "n2")
