/* The record of a command that has succeeded. A scheduler that requeues the outer job runs its script again,
 * and the record keeps the command from submitting the same jobs a second time. */
#include "cli/rota/nest/internal.h"

#include "base/size.h"
#include "base/text.h"
#include "cli/common/shell_word.h"
#include "os/files.h"

#include <string.h>

static const char *record_path(const struct nest *nest)
{
    return arena_printf(nest->arena, "%s/command", nest->request.dir);
}

/* The record begins with these lines, and ends with the outer job's attempt. */
static const char *job_and_command(const struct nest *nest, const string_vector *command)
{
    string_vector words = { 0 };
    vector_each (word, command)
        arena_push(nest->arena, &words, shell_word(nest->arena, *word));
    return arena_printf(nest->arena, "job %s\n%s\nrestarts ", nest->outer.job,
                        text_join(nest->arena, &words, " "));
}

static const char *outer_restarts(const struct nest *nest)
{
    return text_or(getenv(nest->outer.kind == &outer_slurm ? "SLURM_RESTART_COUNT" : "RESTARTED"), "0");
}

bool nest_record_command(const struct nest *nest, const string_vector *command, struct error *err)
{
    const char *text =
        arena_printf(nest->arena, "%s%s", job_and_command(nest, command), outer_restarts(nest));
    return file_replace(record_path(nest), (struct bytes){ text, strlen(text) }, 0600, err);
}

bool nest_command_preceded_restart(const struct nest *nest, const string_vector *command)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!file_read(record_path(nest), 16 * MIB, &text, &(struct error){ 0 }))
        return false;
    const char *restarts = text_after(buffer_text(&text), job_and_command(nest, command));
    return restarts && !text_equal(restarts, outer_restarts(nest));
}
