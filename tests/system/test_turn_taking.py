"""Users take turns at the programs that the controller runs for them."""
import hooks
from harness import TIMEOUT_S, wait_until


def test_one_users_submissions_do_not_delay_anothers_at_the_hook(make_cluster, users):
    cluster = hooks.install(make_cluster(""), "SubmitHook").up()
    alice, bob = (cluster.as_user(user) for user in users)
    flood = [alice.start("sbatch", "--hold", "-J", "slow", "--wrap", "true") for _ in range(20)]
    wait_until(lambda: len(hooks.seen(cluster)) >= 4)
    bob.submit("--hold", "-J", "quick", "--wrap", "true")
    assert cluster.run("squeue", "-h", "-o", "%j") == "quick"
    cluster.open_gate()
    assert all("Submitted" in command.communicate(timeout=TIMEOUT_S)[0] for command in flood)


def test_one_users_mail_neither_delays_nor_crowds_out_anothers(make_cluster, users):
    cluster = hooks.install(make_cluster(""), "MailProg").up()
    alice, bob = (cluster.as_user(user) for user in users)
    # Each array task that is cancelled separately causes one mail, without having to run.
    array = alice.submit("--hold", "-J", "slow", "--array=0-10099", "--mail-type=END,ARRAY_TASKS",
                         "--wrap", "true")
    alice.run("scancel", *(f"{array}_{task}" for task in range(10100)))
    wait_until(lambda: "waiting for MailProg already" in cluster.log())
    bob.run("sbatch", "-J", "quick", "--mail-type=BEGIN", "--wrap", "true")
    wait_until(lambda: "quick" in hooks.seen(cluster))
    assert hooks.seen(cluster).count("slow") <= 3
    assert cluster.log().count("no mail for job") < 30

    # A clean stop would first send all of the mail.
    cluster.kill("controller")
    cluster.run("rota", "up")


def test_what_a_failing_mail_program_prints_is_logged_and_folded(make_cluster):
    cluster = make_cluster("MailProg=/bin/sleep\n").up()
    array = cluster.submit("--hold", "--array=0-119", "--mail-type=END,ARRAY_TASKS", "--wrap", "true")
    cluster.run("scancel", *(f"{array}_{task}" for task in range(120)))
    wait_until(lambda: "left out 100 repeated lines" in cluster.log())
    assert 0 < cluster.log().count("invalid option") < 30
