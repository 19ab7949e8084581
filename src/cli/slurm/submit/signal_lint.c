#include "cli/slurm/submit/signal_lint.h"

#include "base/text.h"
#include "core/explain/format.h"

#include <signal.h>
#include <string.h>

static bool kills_by_default(uint32_t signal)
{
    return signal && signal != SIGCHLD && signal != SIGCONT && signal != SIGURG && signal != SIGWINCH &&
           signal != SIGKILL && signal != SIGSTOP && signal != SIGTSTP;
}

static bool names_shell(struct arena *arena, const char *first_line)
{
    string_vector words = text_split(arena, first_line, "/ \t");
    vector_each (word, &words) {
        if (text_list_has("sh,bash,dash,ksh,zsh", *word))
            return true;
    }
    return false;
}

/* A file that the script sources may set a trap, unless the file only prepares an environment. */
static bool may_set_trap(const char *file)
{
    return !strstr(file, "activate") && !strstr(file, "profile") && !strstr(file, "bashrc");
}

static bool may_handle_signal(struct arena *arena, const char *line)
{
    string_vector words = text_split(arena, line, " \t;&|(){}");
    for (size_t i = 0; i + 1 < words.count && *words.items[i] != '#'; i++) {
        const char *word = words.items[i], *next = words.items[i + 1];
        if (text_equal(word, "trap") || (text_equal(word, "exec") && !strpbrk(next, "<>")) ||
            (!i && text_list_has("source,.", word) && may_set_trap(line)))
            return true;
    }
    return false;
}

void signal_lint(struct arena *arena, const struct script *script, struct job_spec *spec)
{
    const struct limit_warning *warning = &spec->limit_warning;
    if (!warning->to_batch_shell || !kills_by_default(warning->signal))
        return;
    string_vector lines = text_split(arena, script->text.data, "\n");
    if (!lines.count || !names_shell(arena, lines.items[0]))
        return;
    vector_each (line, &lines) {
        if (may_handle_signal(arena, *line))
            return;
    }
    arena_push(
        arena, &spec->warnings,
        arena_printf(arena,
                     "--signal=B: sends %s to the script's shell, which has no trap and so will die of it; "
                     "add a `trap`, start the program with `exec`, or leave out B:",
                     format_signal(warning->signal).text));
}
