"""What one user's failing jobs add to an agent's log."""


def test_jobs_that_cannot_start_are_folded_into_a_few_lines(make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=8\n").up()
    cluster.wait_done(cluster.submit("--array=1-160", "-o", "/dev/null/out", "--wrap", "true"))
    assert 0 < cluster.log("agent-n1").count("could not start") < 30
