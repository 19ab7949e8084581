#include "node/exec/user_program.h"

#include "base/text.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

int user_program_exec(const struct user_program *program)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector words = { 0 };
    vector_each (word, &program->words)
        arena_push(&arena, &words, *word);
    arena_push(&arena, &words, NULL);
    const char *name = text_or(words.items[0], "");
    char *const *arguments = (char *const *)words.items;
    if (!program->searches_path) {
        execve(name, arguments, (char *const *)program->environment);
        return errno;
    }
    environ = (char **)program->environment; /* execvp reads PATH from there. */
    execvp(name, arguments);
    /* As in Slurm, the working folder is searched last. */
    if (errno == ENOENT && *name && !strchr(name, '/'))
        execvp(arena_printf(&arena, "./%s", name), arguments);
    return errno;
}
