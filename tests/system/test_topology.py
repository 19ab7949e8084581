"""Tests that topology.conf and --switches reach the scheduler and the listings."""
import json

TOPOLOGY = """\
SwitchName=left Nodes=n[1-2]
SwitchName=right Nodes=n3 LinkSpeed=5
SwitchName=top Switches=left,right
"""


def test_a_job_waits_for_its_switches_until_it_is_let_off(make_cluster):
    cluster = make_cluster("TopologyPlugin=topology/tree\nSchedulerParameters=max_switch_wait=86400\n"
                           "NodeName=n[1-3] CPUs=1 RealMemory=100\n")
    (cluster.root / "topology.conf").write_text(TOPOLOGY)
    cluster.up()
    right = "SwitchName=right Level=0 LinkSpeed=5 Nodes=n3"
    top = "SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-3] Switches=left,right"
    assert cluster.run("scontrol", "show", "topology").splitlines()[1:] == [right, top]
    assert cluster.run("scontrol", "show", "topology", "n3").splitlines() == [right, top]
    shown = json.loads(cluster.run("scontrol", "--json", "show", "topology", "left"))
    assert shown["topology"][0]["nodes"] == "n[1-2]"

    job = cluster.submit("-N3", "--switches=1@10:00:00", "--wrap", "true")
    assert "not under the 1 leaf switch" in " ".join(cluster.run("rota", "why", job).split())
    assert cluster.run("squeue", "-h", "-j", job, "-O", "ReqSwitch,Wait4Switch").split() == ["1", "10:00:00"]
    cluster.run("scontrol", "update", f"JobId={job}", "Switches=0")
    cluster.wait_state(job, "COMPLETED")
