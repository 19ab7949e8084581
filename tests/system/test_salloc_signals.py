"""salloc ends when it is told to, whatever its command does with the signal."""
import signal

import pytest

from harness import TIMEOUT_S, process_state, wait_until
from terminals import Terminal

STUBBORN = ["sh", "-c", "trap '' TERM INT QUIT HUP; echo $$; exec sleep 600"]


def cluster_with_kill_wait(make_cluster, seconds):
    return make_cluster(f"NodeName=n1 CPUs=4 RealMemory=4000\nKillWait={seconds}\n").up()


def test_a_command_that_ignores_the_signal_is_killed_after_kill_wait(make_cluster):
    cluster = cluster_with_kill_wait(make_cluster, 1)
    numbers = signal.SIGTERM, signal.SIGINT, signal.SIGQUIT
    sallocs = [cluster.start("salloc", *STUBBORN) for _ in numbers]
    commands = [int(salloc.stdout.readline()) for salloc in sallocs]
    for salloc, number in zip(sallocs, numbers):
        salloc.send_signal(number)
    for salloc in sallocs:
        assert "Relinquishing" in salloc.communicate(timeout=TIMEOUT_S)[1] and salloc.returncode == 1
    assert not any(map(process_state, commands))
    cluster.wait_done(1, 2, 3)


def test_a_second_signal_does_not_wait_for_kill_wait(make_cluster):
    cluster = cluster_with_kill_wait(make_cluster, 600)
    with cluster.start("salloc", *STUBBORN) as salloc:
        command = int(salloc.stdout.readline())
        wait_until(lambda: salloc.terminate() or salloc.poll() is not None)
    assert not process_state(command)


def test_a_command_gets_time_to_save_its_work(make_cluster):
    cluster = cluster_with_kill_wait(make_cluster, 600)
    # The command takes longer than salloc allows itself for tidying up.
    script = "trap 'sleep 4; echo saved; exit 3' TERM; echo up; while :; do sleep 0.05; done"
    with cluster.start("salloc", "sh", "-c", script) as salloc:
        assert salloc.stdout.readline() == "up\n"
        salloc.terminate()
        assert salloc.communicate(timeout=TIMEOUT_S)[0] == "saved\n" and salloc.returncode == 3


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_an_interactive_shell_is_ended_at_once(make_cluster, number):
    cluster = cluster_with_kill_wait(make_cluster, 600)
    with Terminal(cluster, "salloc", "bash", "--norc") as terminal:
        shell = int(terminal.ask("echo $$"))
        # bash can miss a SIGHUP that comes while it prepares its prompt.
        terminal.expect(r"bash-.*[$#] ")
        wait_until(lambda: process_state(shell) == "S")
        terminal.process.send_signal(number)
        terminal.wait()
    assert not process_state(shell)
    cluster.wait_done(1)


def test_ctrl_c_is_left_to_the_command(make_cluster):
    cluster = cluster_with_kill_wait(make_cluster, 0)
    script = "trap 'echo interrupted' INT; echo up; until read line; do :; done; exit 7"
    with Terminal(cluster, "salloc", "sh", "-c", script) as terminal:
        terminal.expect("up")
        terminal.type("\x03")
        terminal.expect("interrupted")
        terminal.type("line\n")
        assert terminal.wait() == 7
