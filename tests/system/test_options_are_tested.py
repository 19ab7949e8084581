"""Every option that --help lists as honoured is named by a test of a command that has the option.

Naming an option does not prove that the test would notice if the option did nothing. The check only keeps an
option from being forgotten."""
import ast
import re
import sys
from collections import defaultdict
from pathlib import Path

from harness import BIN, ROOT

sys.path.insert(0, str(ROOT / "scripts/manual"))
from commands import read_commands, read_pbs_forms  # noqa: E402

# The other ways in which tests run a command.
ALIASES = {"sbatch": ["submit", "SBATCH"], "sacct": ["accounted"], "qsub": ["#$", "#PBS"]}


def python_statements(path):
    """The text of each simple statement. A loop, a parametrized test and a test with a helper inside count as one
    statement too, because they name the command in one place and its options in another."""
    lines = path.read_text().splitlines()
    for node in ast.walk(ast.parse("\n".join(lines))):
        decorators = getattr(node, "decorator_list", [])
        has_helper = isinstance(node, ast.FunctionDef) and any(isinstance(part, ast.FunctionDef) for part in node.body)
        if isinstance(node, (ast.Expr, ast.Assign, ast.Assert, ast.Return, ast.For)) or decorators or has_helper:
            yield "\n".join(lines[(decorators[0] if decorators else node).lineno - 1:node.end_lineno])
        elif isinstance(node, ast.With):
            yield "\n".join(lines[node.lineno - 1:node.items[-1].context_expr.end_lineno])


def statements_by_dialect():
    """Grid Engine and PBS have commands of the same names, so PBS's statements are kept apart."""
    found = {"": [], "pbs": []}
    for path in set(ROOT.glob("tests/system/test_*.py")) - {Path(__file__).resolve()}:
        for statement in python_statements(path):
            found["pbs" if "pbs" in path.name else ""].append(statement)
    for path in ROOT.glob("tests/conformance/*/**/*.sh"):
        lines = path.read_text().replace("\\\n", " ").splitlines()
        found["pbs" if "pbs" in path.name else ""] += [line for line in lines if not line.startswith("# ")]
    return found


def names(statement, command, spelling):
    # Slurm's commands take bundled letters, and a value straight after its letter.
    is_letter = len(spelling) == 2 and command.startswith("s")
    option = rf"-[A-Za-z]?{spelling[1]}" if is_letter else rf"{re.escape(spelling)}(?![\w-])"
    words = "|".join(map(re.escape, [command, *ALIASES.get(command, [])]))
    return re.search(rf"(?<![\w-]){option}", statement) and re.search(rf"(?<!\w)({words})(?!\w)", statement)


def untested_options(commands, statements):
    # Commands that list the same spellings and help share one row of a table, so one test serves them all.
    rows = defaultdict(list)
    for command in commands:
        for option in command.options:
            if option.support == "honoured":
                rows[tuple(option.spellings), option.help].append(command)

    def is_named(spellings, command):
        dialects = [command.dialect] if command.name.startswith("q") and command.name != "qsig" else statements
        return any(names(statement, command.name, spelling) for dialect in dialects
                   for statement in statements[dialect] for spelling in spellings if spelling[-1] in statement)

    return sorted(f"{users[0].name} {spellings[-1]} {users[0].dialect}".strip()
                  for (spellings, _), users in rows.items() if not any(is_named(spellings, user) for user in users))


def all_commands():
    commands = [command for command in read_commands(BIN) if not command.name.startswith("rota")]
    return commands + read_pbs_forms(BIN, commands)


def test_every_honoured_option_is_named_in_a_test():
    untested = untested_options(all_commands(), statements_by_dialect())
    assert not untested, f"test these, or list them as ignored or refused: {', '.join(untested)}"


def test_an_option_counts_only_for_the_command_and_the_dialect_that_use_it():
    untested = untested_options(all_commands(), {"": ["squeue --wckey=a", "sacct --helpstate", "qsub -z"], "pbs": []})
    assert {"scancel --wckey", "qsub -z pbs"} <= set(untested) and "sacct --helpstate" not in untested
