#include "cli/insight/verbs.h"

#include "os/program.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

enum {
    DIGITS = 12
};

void verbs_print_json(json_t *value)
{
    /* In ASCII, so that no control character of any script reaches a terminal. */
    json_dumpf(value, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DIGITS));
    putchar('\n');
    json_decref(value);
}

int rota_top(struct invocation *run)
{
    string_vector words = { 0 };
    arena_push(run->arena, &words, program_helper_path(run->arena, "rota-top"));
    vector_each (word, &run->words)
        arena_push(run->arena, &words, *word);
    arena_push(run->arena, &words, NULL);
    execv(words.items[0], (char *const *)words.items);
    return command_fail(run, VERB_FAILED, "cannot run %s: %s; keep bin/ and libexec/ side by side",
                        words.items[0], strerror(errno));
}
