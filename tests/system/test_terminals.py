"""Tests srun, salloc and sattach on real terminals."""
import signal

from harness import LAB_CONFIG, process_state, wait_until
from terminals import Terminal

SHELL = "bash", "--norc", "--noprofile"
ANNOUNCED_SLEEP = "sh -c 'echo pid=$$.; exec sleep 600'"


def start_sleeper(terminal):
    terminal.type(ANNOUNCED_SLEEP + "\n")
    return int(terminal.expect(r"pid=(\d+)\.")[1])


def test_a_shell_has_a_terminal_that_follows_the_window(lab):
    with Terminal(lab, "srun", "--pty", *SHELL, rows=30, columns=100) as terminal:
        assert terminal.ask("tty; stty size; echo $TERM $SLURMD_NODENAME").split()[1:] == [
            "30", "100", "dumb", "n1"]
        assert terminal.modes() != terminal.first_modes
        terminal.resize(50, 132)
        wait_until(lambda: terminal.ask("stty size") == "50 132")
        terminal.type("exit 7\n")
        assert terminal.wait() == 7
        assert terminal.modes() == terminal.first_modes


def test_keys_control_the_shells_jobs_and_not_srun(lab):
    with Terminal(lab, "srun", "--pty", *SHELL) as terminal:
        sleeper = start_sleeper(terminal)
        terminal.type("\x1a")
        terminal.expect("Stopped")
        assert process_state(sleeper) == "T"
        terminal.type("fg\n")
        wait_until(lambda: process_state(sleeper) == "S")
        terminal.type("\x03")
        wait_until(lambda: not process_state(sleeper))
        assert terminal.ask("echo $?") == "130"
        terminal.type("exit 0\n")
        assert terminal.wait() == 0


def test_only_the_first_of_several_tasks_has_the_terminal(lab):
    task = "if [ -t 0 ]; then read word; echo got=$word.; else echo $SLURM_PROCID >other; fi"
    with Terminal(lab, "srun", "-N2", "--pty", "sh", "-c", task) as terminal:
        assert lab.wait_text("other") == "1\n"
        terminal.type("hello\n")
        terminal.expect(r"got=hello\.")
        assert terminal.wait() == 0


def test_a_closed_window_ends_the_job(lab):
    with Terminal(lab, "srun", "--pty", *SHELL) as terminal:
        job, shell = terminal.ask("echo $SLURM_JOB_ID $$").split()
        sleeper = start_sleeper(terminal)
        terminal.hang_up()
        terminal.wait()
        lab.wait_done(job)
        assert not process_state(sleeper) and not process_state(shell)


def test_a_cancelled_shell_gives_the_terminal_back(make_cluster):
    lab = make_cluster(LAB_CONFIG + "KillWait=0\n").up()
    with Terminal(lab, "srun", "--pty", *SHELL) as terminal:
        lab.run("scancel", terminal.ask("echo $SLURM_JOB_ID"))
        assert terminal.wait() != 0
        assert terminal.modes() == terminal.first_modes


def test_one_interrupt_reports_and_two_reach_the_tasks(lab):
    with Terminal(lab, "srun", "-n2", "sh", "-c", "echo up; exec sleep 600") as terminal:
        terminal.expect(r"up\s+up")
        terminal.type("\x03")
        terminal.expect(r"one more within 1 sec to abort\)\s+srun: StepId=1.0 tasks 0-1: running")
        while terminal.type("\x03") or terminal.expect("sending Ctrl-C|one more")[0] == "one more":
            pass
        assert terminal.wait() == 128 + signal.SIGINT


def test_salloc_runs_a_shell_in_which_srun_makes_steps(lab):
    with Terminal(lab, "salloc", "-N2", *SHELL) as terminal:
        job = terminal.expect(r"Granted job allocation (\d+)")[1]
        assert terminal.ask("srun printenv SLURMD_NODENAME </dev/null | sort | xargs") == "n1 n2"
        sleeper = start_sleeper(terminal)
        terminal.type("\x03")
        wait_until(lambda: not process_state(sleeper))
        terminal.type("srun -n1 -w n2 --pty sh -c 'read x; echo on=$SLURMD_NODENAME$x.'; exit\n\n")
        terminal.expect(r"on=n2\.")
        terminal.expect("Relinquishing job allocation")
        assert terminal.wait() == 0
    lab.wait_state(job, "COMPLETED")


def test_srun_in_the_background_leaves_the_terminal_to_the_shell(lab):
    with Terminal(lab, *SHELL) as terminal:
        terminal.type("srun sh -c 'echo >up; read word; echo got=$word.' &\n")
        lab.wait_text("up")
        assert terminal.ask("jobs").split()[1] == "Running"
        terminal.type("fg\n")
        terminal.expect(r"fg\s+srun")
        terminal.type("hello\n")
        terminal.expect(r"got=hello\.")


def test_sattach_shares_a_steps_terminal(lab):
    with Terminal(lab, "srun", "--pty", *SHELL) as first:
        job = first.ask("echo $SLURM_JOB_ID")
        with Terminal(lab, "sattach", "--pty", f"{job}.0") as second:
            second.type("echo sum=$((40 + 2))\n")
            second.expect("sum=42")
            first.expect("sum=42")
        assert first.ask("echo still") == "still"
