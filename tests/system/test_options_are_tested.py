"""Every option that --help lists as honoured is named by a test of a command that has the option.

Naming an option does not prove that the test would notice if the option did nothing. The check only keeps an
option from being forgotten."""
import ast
import re
import sys
from pathlib import Path

from harness import BIN, ROOT

sys.path.insert(0, str(ROOT / "scripts/manual"))
from commands import read_commands, read_pbs_forms  # noqa: E402

STATEMENTS = ast.Expr, ast.Assign, ast.Assert, ast.Return, ast.For
# The other ways in which tests run a command.
ALIASES = {"sbatch": ["submit", "SBATCH"], "sacct": ["accounted"], "qsub": ["#$", "#PBS"]}


def python_statements(path):
    """The text of each simple statement. A loop, a parametrized test and a test with a helper inside count
    as one statement too, because they name the command in one place and its options in another."""
    lines = path.read_text().splitlines()
    for node in ast.walk(ast.parse("\n".join(lines))):
        decorators = getattr(node, "decorator_list", [])
        is_function = isinstance(node, ast.FunctionDef)
        has_helper = is_function and any(isinstance(part, ast.FunctionDef) for part in node.body)
        if isinstance(node, STATEMENTS) or decorators or has_helper:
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


def statements_that_run(command, statements):
    """Joins the statements that name the command into one text."""
    dialects = [command.dialect] if command.name.startswith("q") and command.name != "qsig" else statements
    words = [command.name, *ALIASES.get(command.name, [])]
    name = re.compile(rf"(?<!\w)({'|'.join(map(re.escape, words))})(?!\w)")
    return "\n".join(statement for dialect in dialects for statement in statements[dialect]
                     if any(word in statement for word in words) and name.search(statement))


def has_option(text, command, spelling):
    # Slurm's commands take bundled letters, and a value straight after its letter.
    is_letter = len(spelling) == 2 and command.name.startswith("s")
    rest = rf"[A-Za-z]?{spelling[1]}" if is_letter else rf"{re.escape(spelling[1:])}(?![\w-])"
    return re.search(rf"-(?<![\w-]-){rest}", text)


def untested_options(commands, statements):
    # Commands that list the same spellings and help share one row of a table, so one test serves them all.
    labels, tested = {}, set()
    for command in commands:
        text = statements_that_run(command, statements)
        for option in (option for option in command.options if option.support == "honoured"):
            row = tuple(option.spellings), option.help
            labels.setdefault(row, f"{command.name} {option.spellings[-1]} {command.dialect}".strip())
            if any(has_option(text, command, spelling) for spelling in option.spellings):
                tested.add(row)
    return sorted(label for row, label in labels.items() if row not in tested)


def all_commands():
    commands = [command for command in read_commands(BIN) if not command.name.startswith("rota")]
    return commands + read_pbs_forms(BIN, commands)


def test_every_honoured_option_is_named_in_a_test():
    untested = untested_options(all_commands(), statements_by_dialect())
    assert not untested, f"test these, or list them as ignored or refused: {', '.join(untested)}"


def test_an_option_counts_only_for_the_command_and_the_dialect_that_use_it():
    untested = untested_options(all_commands(),
                                {"": ["squeue --wckey=a", "sacct --helpstate", "qsub -z"], "pbs": []})
    assert {"scancel --wckey", "qsub -z pbs"} <= set(untested) and "sacct --helpstate" not in untested
