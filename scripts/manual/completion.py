"""Generates completion for bash and zsh. One function serves both `rota sbatch` and `sbatch`."""
import re
import shlex

from commands import Command, Option

BASH = """\
# bash completion for rota, generated from its option tables.
_rota() {
  local typed=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[0]##*/} first=1 options='' verbs='' word
  if [[ $command == rota ]] && ((COMP_CWORD > 1)); then
    command=${COMP_WORDS[1]} first=2
  fi
  case $command in
CASES
  esac
  for word in "${COMP_WORDS[@]:first:COMP_CWORD-first}"; do
    [[ $word == -* ]] || verbs=''
  done
  [[ $typed == -* ]] || options=$verbs
  mapfile -t COMPREPLY < <(compgen -W "$options" -- "$typed")
  [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _rota rota
"""

ZSH = """\
#compdef rota
# zsh completion for rota, generated from its option tables.
local command=${words[1]:t}
local -a options verbs
if [[ $command == rota ]] && ((CURRENT > 2)); then
  command=$words[2]
  shift words
  ((CURRENT--))
fi
case $command in
CASES
esac
if (($#verbs)); then
  _arguments -s : $options '1:verb:{_describe verb verbs}' '*:file:_files'
else
  _arguments -s : $options '*:file:_files'
fi
"""


def offered(command: Command) -> list[Option]:
    return [option for option in command.options if option.support == "honoured"]


def first_words(command: Command, commands: list[Command]) -> dict[str, str]:
    if command.name != "rota":
        return command.verb_words
    return {**{other.word: other.summary for other in commands if other is not command}, **command.verb_words}


def bash_word(option: Option) -> str:
    return option.spellings[-1] + ("=" if option.argument.startswith("=") else "")


def bash(commands: list[Command]) -> str:
    def case(command: Command) -> str:
        options = shlex.quote(" ".join(map(bash_word, offered(command))))
        verbs = shlex.quote(" ".join(first_words(command, commands)))
        return f"    {command.word}) options={options} verbs={verbs} ;;"

    return BASH.replace("CASES", "\n".join(map(case, commands)))


def bash_for(name: str) -> str:
    return f'. "${{BASH_SOURCE[0]%/*}}/rota" && complete -o default -F _rota {name}\n'


def zsh_spec(spelling: str, option: Option) -> str:
    """Describes an option for zsh's _arguments. A mark after the spelling says how a value follows."""
    text = re.sub(r"[\[\]\\]", r"\\\g<0>", option.help)
    if not option.argument:
        return f"*{spelling}[{text}]"
    optional = option.argument.startswith("[")
    if spelling.startswith("--"):
        joint = "=-" if optional else "="
    else:
        joint = "" if len(spelling) > 2 else "-" if optional else "+"
    value = option.argument.strip("[=] ").replace(":", r"\:")
    action = "_files" if re.search("FILE|FOLDER|DIR|PATH|PATTERN", value) else " "
    return f"*{spelling}{joint}[{text}]{'::' if optional else ':'}{value}:{action}"


def zsh(commands: list[Command]) -> str:
    def array(items: list[str]) -> str:
        return "(" + "".join(f"\n      {shlex.quote(item)}" for item in items) + ")"

    def case(command: Command) -> str:
        options = [zsh_spec(spelling, option) for option in offered(command) for spelling in option.spellings]
        verbs = [f"{word}:{text}" for word, text in first_words(command, commands).items()]
        return f"  {command.word})\n    options={array(options)}\n    verbs={array(verbs)} ;;"

    return ZSH.replace("CASES", "\n".join(map(case, commands)))


def zsh_for(names: list[str]) -> str:
    return f'#compdef {" ".join(names)}\n_rota "$@"\n'
