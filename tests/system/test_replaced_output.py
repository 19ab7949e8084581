"""An array's shared output file that one of its tasks replaces."""


def test_the_next_task_keeps_a_shared_file_that_a_task_has_replaced(lab):
    (lab.work / "log").write_text("stale\n")
    lab.wait_done(lab.submit("--array=1-4%1", "-o", "log", "--wrap",
                             "echo task $SLURM_ARRAY_TASK_ID; sleep 0.02; sed -i s/task/step/ log"))
    assert (lab.work / "log").read_text() == "step 1\nstep 2\nstep 3\nstep 4\n"
