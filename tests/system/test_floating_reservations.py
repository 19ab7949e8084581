"""What users are told of a job that a floating reservation keeps out."""
from harness import wait_until


def test_only_a_job_that_fits_before_the_reservation_has_an_expected_start(make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=1\nPartitionName=all Nodes=ALL Default=YES\n").up()
    running = cluster.submit("--time=90", "--wrap", cluster.gate)
    wait_until(lambda: cluster.run("squeue", "-h", "-j", running, "-o", "%T").strip() == "RUNNING")
    cluster.run("scontrol", "create", "reservation", "ReservationName=ahead", "StartTime=now+120minutes",
                "Duration=60", "Nodes=n1", "Users=nobody", "Flags=TIME_FLOAT")
    too_long = cluster.submit("--time=121", "--wrap", "true")
    short = cluster.submit("--time=119", "--wrap", "true")

    def start(job):
        return cluster.run("squeue", "--start", "-h", "-j", job, "-o", "%S").strip()

    wait_until(lambda: start(short) != "N/A")
    assert start(too_long) == "N/A"
    cluster.open_gate()
    cluster.wait_done(short)
    wait_until(lambda: "never starts there" in " ".join(cluster.run("rota", "why", too_long).split()))
    assert start(too_long) == "N/A"
