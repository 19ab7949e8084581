/* This file runs the commands through which an import reads Slurm. */
#include "cli/rota/import/parts.h"

#include "base/text.h"
#include "cli/common/commands_path.h"
#include "os/captured.h"
#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"

#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_ERROR_BYTES = 500
};

/* The settings come first, and the user's preferences for listings are left out, so that the output has a
 * known form. */
static const char *const *environment_with(struct arena *arena, const char *const *settings)
{
    string_vector variables = { 0 }, names = { 0 };
    for (; *settings; settings++) {
        arena_push(arena, &variables, *settings);
        arena_push(arena, &names, arena_copy(arena, *settings, strcspn(*settings, "=")));
    }
    for (char **each = environ; *each; each++) {
        if (!text_after(*each, "SACCT_") && !text_after(*each, "SQUEUE_") &&
            !strings_contain(&names, arena_copy(arena, *each, strcspn(*each, "="))))
            arena_push(arena, &variables, *each);
    }
    arena_push(arena, &variables, NULL);
    return variables.items;
}

static bool run(const char *path, const char *const *words, const char *const *settings, struct buffer *out,
                struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector line = { 0 };
    arena_push(&arena, &line, path);
    do
        arena_push(&arena, &line, *++words);
    while (*words);
    AUTO_CLOSE int output = captured_open();
    AUTO_CLOSE int errors = captured_open();
    int status = 0;
    pid_t pid = spawn(&(struct spawn){ line.items, environment_with(&arena, settings),
                                       SPAWN_FDS(SPAWN_DEV_NULL, output, errors) },
                      err);
    if (pid < 0)
        return false;
    if (waitpid(pid, &status, 0) < 0)
        return error_errno(err, "cannot wait for %s", path);
    if (status) {
        const char *said = captured_read(&arena, errors, MAX_ERROR_BYTES);
        return error_set(err, ERR_SYSTEM, "%s",
                         *said ? said : captured_read(&arena, output, MAX_ERROR_BYTES));
    }
    buffer_resize(out, 0);
    lseek(output, 0, SEEK_SET);
    return fd_read_all(output, path, SIZE_MAX / 2, out, err);
}

bool import_ask_slurm(const char *const *words, struct buffer *out, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *path = spawn_find(&arena, words[0], NULL, commands_path_is_foreign);
    if (!path)
        return error_set(err, ERR_NO_CLUSTER, "Slurm's %s is not on PATH; add the folder of Slurm's commands",
                         words[0]);
    return run(path, words,
               (const char *const[]){ "TZ=UTC", "SLURM_TIME_FORMAT=%s", "SLURM_BITSTR_LEN=0", NULL }, out,
               err) ||
           error_wrap(err, "%s failed", path);
}

bool import_tell_rota(const struct import *import, const char *const *words, struct error *err)
{
    AUTO_BUFFER struct buffer out = { 0 };
    const char *path = arena_printf(import->arena, "%s/%s", program_commands_folder(import->arena), words[0]);
    const char *dir = arena_printf(import->arena, "ROTA_DIR=%s", client_dir(import->client));
    return run(path, words, (const char *const[]){ dir, NULL }, &out, err);
}

const char *import_value_of(const string_vector *words, const char *key)
{
    vector_each (word, words) {
        const char *rest = text_after(*word, key);
        if (rest && *rest == '=')
            return rest[1] && !text_equal(rest + 1, "(null)") ? rest + 1 : NULL;
    }
    return NULL;
}
