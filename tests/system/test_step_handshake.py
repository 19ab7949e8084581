"""A step starts although an agent dies while it holds the step's connection."""
import os
import signal
import subprocess

import pytest

from harness import wait_until


def has_waiting_connection(cluster, node):
    """Whether the agent has a connection to its step socket that it has yet to accept."""
    lines = subprocess.run(["ss", "-Hxl"], capture_output=True, text=True, check=True).stdout.splitlines()
    path = f"{cluster.dir}/local/spool-{node}/steps.sock"
    return any(path in line and line.split()[2] != "0" for line in lines)


@pytest.mark.parametrize("node", ["n1", "n2"])
def test_a_step_survives_the_death_of_an_agent_during_the_handshake(lab, node):
    job = lab.submit("-w", "n1,n2", "-N2", "--wrap", f"echo >up; {lab.gate}; srun echo ran; echo status $?")
    lab.wait_text("up")
    lab.run("srun", "--jobid", job, "true")
    # Until the agent has reported that step's end, the step holds the CPUs that the next one needs.
    wait_until(lambda: f"{job}.0|COMPLETED" in lab.run("sacct", "-nP", "-j", job, "-o", "JobID,State"))
    os.kill(lab.pid(f"agent-{node}"), signal.SIGSTOP)
    lab.open_gate()
    try:
        wait_until(lambda: has_waiting_connection(lab, node))
    finally:
        lab.kill(f"agent-{node}")
    lab.run("rota", "up")
    assert lab.output_of(job) == "ran\nran\nstatus 0\n"
