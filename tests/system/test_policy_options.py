"""Tests the options of Slurm's commands that ask for, or show, accounts, QOS and priorities."""
import getpass

import pytest

from harness import wait_until

CONFIG = """\
Licenses=matlab:2
NodeName=n1 CPUs=4 RealMemory=4000 Gres=gpu:1,shard:4
PartitionName=all Nodes=n1 Default=YES
"""


@pytest.fixture
def cluster(make_cluster):
    return make_cluster(CONFIG).up()


def test_a_waiting_job_is_expected_when_the_one_before_it_must_end(cluster):
    running = cluster.submit("-c4", "-t", "60", "--wrap", cluster.gate)
    cluster.wait_state(running, "RUNNING")
    polite, pushy = (cluster.submit("-c4", "-t30", nice, "--wrap=true") for nice in ("--nice", "--nice=0"))
    seconds = {"SLURM_TIME_FORMAT": "%s"}
    end = int(cluster.run("squeue", "-ho", "%e", "-j", running, env=seconds))

    def starts():
        rows = [row.split() for row in cluster.run("squeue", "-h", "--start", env=seconds).splitlines()]
        return "N/A" not in str(rows) and [(int(row[0]), round((int(row[5]) - end) / 600)) for row in rows]
    assert wait_until(starts) == [(pushy, 0), (polite, 3)]
    assert cluster.queued(polite, "%y") == "100"


def test_licences_and_shards_are_counted(cluster):
    licensed = [cluster.submit("-L", "matlab:2", "--wrap", cluster.gate) for _ in range(2)]
    wait_until(lambda: cluster.queued(licensed[1], "%r %W") == "Licenses matlab:2")
    assert "Total=2 Used=2 Free=0" in cluster.run("scontrol", "show", "licenses")
    assert "Invalid license specification" in cluster.refusal("sbatch", "-L", "matlab:3", "--wrap", "true")
    halves = [cluster.submit("--gres=shard:2", "--wrap", f"echo $CUDA_VISIBLE_DEVICES; {cluster.gate}")
              for _ in range(3)]
    assert [cluster.wait_text(f"slurm-{job}.out") for job in halves[:2]] == ["0\n"] * 2
    assert cluster.queued(halves[2], "%t %b") == "PD gres/shard:2"


def test_a_job_names_its_reservation_and_qos(cluster):
    cluster.run("scontrol", "create", "reservation", "ReservationName=class", "StartTime=now", "Duration=60",
                "Nodes=n1", f"Users={getpass.getuser()}")
    cluster.run("sacctmgr", "-i", "add", "qos", "long")
    outsider = cluster.submit("--wrap", cluster.gate)
    member = cluster.submit("--reservation=class", "--qos=long", "--wrap", cluster.gate)
    cluster.wait_state(member, "RUNNING")
    assert cluster.run("squeue", "-hR", "class", "-o", "%i %v %q") == f"{member} class long"
    assert cluster.accounted(member, "Reservation,QOS", "-X") == ["class|long"]
    assert " Reservation=class" in cluster.run("scontrol", "show", "job", member)
    cluster.run("scancel", "-R", "class")
    cluster.wait_done(member)
    assert cluster.queued(outsider, "%t") == "PD"
    cluster.run("scontrol", "update", f"JobId={outsider}", "ReservationName=class")
    cluster.wait_state(outsider, "RUNNING")
    assert "Requested reservation is invalid" in cluster.refusal("sbatch", "--reservation=x", "--wrap=true")
