"""Which processes --signal reaches in a job that has no step, and how --resume follows."""

# The program ends only when it is warned. A warning that comes before the handler is offered again.
SAVES = "perl -e '$SIG{USR1} = sub { print qq(saved\\n); exit }; sleep 1 while 1'"
WARNED = "--time=10", "--signal=USR1@600"


def test_the_warning_reaches_listeners_and_spares_shells(lab):
    scripts = {
        "nested": "#!/bin/bash\ntrap 'echo trapped' USR1\n"
                  "bash -c \"trap : EXIT; \\$0\" ./saves\necho shell $?\n",
        "exec": f"#!/bin/bash\nexec {SAVES}\n",
        "late": f"#!/bin/bash\nsleep 3\n{SAVES}\n",
    }
    (lab.work / "saves").write_text(f"#!/bin/sh\nexec {SAVES}\n")
    (lab.work / "saves").chmod(0o755)
    jobs = {name: lab.submit(*WARNED, stdin=text) for name, text in scripts.items()}
    assert {name: lab.output_of(job) for name, job in jobs.items()} == {
        "nested": "saved\nshell 0\n", "exec": "saved\n", "late": "saved\n"}


def test_a_job_that_never_finishes_runs_out_of_resumes(lab):
    job = lab.submit(*WARNED, "--resume=1", "--wrap", SAVES)
    assert lab.output_of(job) == "saved\nsaved\n"
    assert lab.accounted(job, "State", "-X", "-D") == ["REQUEUED", "TIMEOUT"]
    assert "--no-requeue" in lab.refusal("sbatch", "--resume=1", "--no-requeue", "--wrap", "true")
