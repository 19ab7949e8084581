"""One user's text neither gives away a command line nor breaks other users' listings."""
import pytest

FORGED = "x|y,z::w:\nforged\u2028forged"


@pytest.mark.parametrize("words", [["-b", "y", "true s3cret"], ["-b", "y", "KEY=s3cret true"],
                                   ["-b", "y", "-ac", "key=s3cret", "true", "s3cret"],
                                   ["-l", "select=1", "--", "true /s3cret"]])
def test_a_command_line_given_to_qsub_is_for_its_owner_alone(users, lab, words):
    alice, bob = (lab.as_user(user) for user in users)
    alice.run("qsub", "-h", *words)
    job = lab.run("squeue", "-h", "-o", "%i")
    assert "s3cret" in alice.run("scontrol", "show", "job", job)
    for command in (["scontrol", "show", "job", job], ["squeue", "-o", "%all"], ["squeue", "--json"],
                    ["qstat", "-j", job], ["qstat", "-xml", "-j", job], ["qstat", "-f", job],
                    ["sacct", "-aP", "-j", job, "-o", "all"], ["sacct", "-a", "-j", job, "--json"],
                    ["rota", "why", job, "--json"]):
        shown = bob.run(*command)
        assert job in shown and "s3cret" not in shown, command


@pytest.fixture
def job(make_cluster):
    """Gives a cluster with one job, which has a step, and the same awkward text in every possible field."""
    c = make_cluster("NodeName=n1 CPUs=2 Features=a,b\n").up()
    (c.work / FORGED).mkdir()
    options = [f"--{name}={FORGED}" for name in ("job-name", "comment", "account", "qos", "wckey", "chdir")]
    number = c.submit(*options, "-C", "a|b", "-o", "out|put", "--wrap", f"srun -J 'st|ep' true; {c.gate}")
    c.wait_state(number, "RUNNING")
    return c, number


def widths(text, delimiter="|"):
    return {len(line.split(delimiter)) for line in text.splitlines() if delimiter in line}


def test_parsable_listings_keep_their_columns(job):
    c, number = job
    for columns in "-o%all", "-o%j|%k|%Z|%f", "-OName:|,Comment:":
        assert len(widths(c.run("squeue", columns))) == 1, columns
    assert widths(c.run("squeue", "-o", "%j,%k,%i"), ",") == {3}
    c.open_gate()
    c.wait_done(number)
    period = "start=now-1hour", "end=now+1hour"
    for command in (["sacct", "-P", "-o", "all"], ["sacct", "-p", "-o", "all"], ["sshare", "-aP"],
                    ["sreport", "-P", "job", "SizesByAccount", "FlatView", *period],
                    ["sreport", "-P", "cluster", "AccountUtilizationByUser", *period]):
        assert len(widths(c.run(*command))) == 1, command
    for delimiter in ",", "::", "?":
        text = c.run("sacct", "-P", f"--delimiter={delimiter}", "-o", "JobName,Comment,Account,WorkDir,JobID")
        assert widths(text, delimiter) == {5}
        ids = [line.split(delimiter)[4] for line in text.splitlines()[1:3]]
        assert ids == [f"{number}", f"{number}.batch"]
    assert c.run("sacct", "-nXP", "-o", "JobName") == "x?y,z::w:?forged?forged"
    assert "," in c.run("sacct", "-nXP", "--delimiter=,", "-o", "AllocTRES"), "rota's own values stay whole"


def test_no_listing_gains_a_line(job):
    c, number = job

    def check(*commands):
        for command in commands:
            lines = c.run(*command).splitlines()
            assert lines and not any(line.startswith("forged") for line in lines), command

    check(["squeue", "-o", "%all"], ["scontrol", "-dd", "show", "job"], ["qstat", "-r", "-ext"],
          ["qhost", "-j"], ["qstat", "-j", number], ["qstat", "-f", number], ["qstat", "-xml"],
          ["rota", "why", number])
    c.open_gate()
    c.wait_done(number)
    check(["sacct", "-o", "all"], ["qacct", "-j", number], ["qacct", "-P"], ["seff", number],
          ["rota", "usage", number], ["rota", "report", "--by=name"],
          ["rota", "report", "--by=account", "--csv"])
