"""Tests the commands that are also programs of their own."""
import os
import subprocess

import pytest

from harness import BIN

COMMANDS = ["sbatch", "squeue", "srun"]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_program_is_the_same_command_as_rotas(name):
    assert (BIN / name).resolve() == BIN.parent / f"libexec/rota-{name}"
    alone = subprocess.check_output([BIN / name, "--help"], env={}, text=True)
    assert alone.startswith(f"Usage: {name} ")
    assert alone == subprocess.check_output([BIN / "rota", name, "--help"], env={}, text=True)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_program_leaves_another_host_to_rota(name):
    env = {"ROTA_HOST": "login", "PATH": os.defpath}
    result = subprocess.run([BIN / name, "--help"], env=env, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith(f'{name}: error: ROTA_HOST is "login"')


def test_lost_output_is_an_error():
    result = subprocess.run(["sh", "-c", '"$0" --version >&-', BIN / "sbatch"], env={}, capture_output=True,
                            text=True)
    assert result.returncode == 1
    assert "sbatch: error: cannot write the output" in result.stderr
