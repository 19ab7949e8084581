"""Tests which of the submitter's resource limits a job gets."""
import pytest


@pytest.mark.parametrize("setting, option, expected", [
    ("", "", "1800 90000"),
    ("PropagateResourceLimits=NONE", "", "unlimited unlimited"),
    ("PropagateResourceLimits=CPU", "", "1800 unlimited"),
    ("PropagateResourceLimitsExcept=CPU", "", "unlimited 90000"),
    ("PropagateResourceLimits=NONE", "--propagate", "1800 90000"),
    ("PropagateResourceLimits=CPU", "--propagate=FSIZE", "unlimited 90000"),
])
def test_the_site_chooses_unless_the_user_does(make_cluster, setting, option, expected):
    cluster = make_cluster(f"NodeName=n1 CPUs=1\n{setting}\n").up()
    (cluster.work / "show").write_text("echo $(ulimit -t) $(ulimit -f)")
    out = cluster.run("sh", "-ec", f"ulimit -St 1800; ulimit -Sf 90000; srun {option} sh show; "
                                   f"sbatch -QW -o out {option} --wrap 'sh show; srun sh show'; cat out")
    assert out.splitlines() == [expected] * 3


def test_a_limit_that_qsub_asks_for_holds(make_cluster):
    cluster = make_cluster("NodeName=n1 CPUs=1\nPropagateResourceLimits=NONE\n").up()
    cluster.run("qsub", "-V", "-cwd", "-o", "out", "-l", "h_stack=4M", stdin="ulimit -s\n")
    assert cluster.wait_text("out") == "4096\n"
