#include "cli/slurm/submit/each.h"

#include "model/limits.h"
#include "os/text_file.h"

#include <string.h>
#include <unistd.h>

/* Lines are passed on exactly, but a space at the end is invisible, and is seldom meant. */
static void warn_of_trailing_space(struct arena *arena, const string_vector *items, struct job_spec *spec)
{
    for (size_t i = 0; i < items->count; i++) {
        if (items->items[i][strlen(items->items[i]) - 1] != ' ')
            continue;
        arena_push(arena, &spec->warnings,
                   arena_printf(arena, "--each: the line for task %zu ends in a space, which ROTA_ITEM keeps",
                                i + 1));
        return;
    }
}

bool each_read(struct arena *arena, const char *path, struct submit_request *message, struct error *err)
{
    AUTO_BUFFER struct buffer text = { 0 };
    if (!(text_equal(path, "-") ? text_fd_read(STDIN_FILENO, "stdin", LIMIT_ITEMS_BYTES, &text, err)
                                : text_file_read(path, LIMIT_ITEMS_BYTES, &text, err)))
        return error_wrap(err, "--each");
    string_vector lines = text_split(arena, buffer_text(&text), "\n"), items = { 0 };
    vector_each (line, &lines) {
        if (strlen(*line) > LIMIT_ITEM_BYTES)
            return error_set(
                err, ERR_TOO_LARGE,
                "--each: the line of %s that starts \"%.40s\" is over %s; keep its data in a file", path,
                *line, size_text(LIMIT_ITEM_BYTES).text);
        if ((*line)[strspn(*line, " \t")])
            arena_push(arena, &items, *line);
    }
    warn_of_trailing_space(arena, &items, &message->submission.spec);
    message->context.items = text_join(arena, &items, "\n");
    return items.count ||
           error_set(err, ERR_INVALID, "--each: %s has no lines; write one for each task", path);
}

bool each_make_array(struct arena *arena, struct submit_request *message, struct error *err)
{
    if (!message->context.items)
        return true;
    struct submission *submission = &message->submission;
    size_t count = text_split(arena, message->context.items, "\n").count;
    if (!*text_or(submission->array, ""))
        submission->array = arena_printf(arena, "1-%zu", count);
    AUTO_RANGES struct ranges indices = { 0 };
    if (!ranges_parse(&indices, submission->array, err))
        return false;
    return (ranges_first(&indices) >= 1 && ranges_last(&indices) <= count) ||
           error_set(
               err, ERR_ARRAY,
               "--each has the lines 1 to %zu, but --array asks for %.60s; choose among those lines, or give "
               "only a throttle, as in --array=%%10",
               count, submission->array);
}
