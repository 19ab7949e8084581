"""A job's arguments may take most of the 1 MiB that its request is allowed."""
import pytest

SCRIPT = "#!/bin/sh\necho $# >counted\n"
SUBMITTERS = {"sbatch": ["sbatch"], "qsub": ["qsub", "-V", "-cwd"]}


@pytest.mark.parametrize("name", SUBMITTERS)
def test_arguments_count_once_against_the_limit(lab, name):
    (lab.work / "count").write_text(SCRIPT)
    argument = "x" * 999
    lab.run(*SUBMITTERS[name], "count", *[argument] * 950)
    assert lab.wait_text("counted") == "950\n"
    refused = lab.attempt(*SUBMITTERS[name], "count", *[argument] * 1100)
    assert refused.returncode and "the limit is 1M" in refused.stderr
