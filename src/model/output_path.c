#include "model/output_path.h"

#include "base/text.h"

#include <string.h>

enum {
    MAX_WIDTH = 10
};
/* Slurm prints this number as the index of a job that is not an array task. */
#define NO_INDEX 4294967294U

static bool expand_letter(char letter, int width, const struct job *job, const struct path_facts *facts,
                          struct buffer *out)
{
    uint64_t number;
    switch (letter) {
    case 'A':
        number = job_family(job);
        break;
    case 'a':
        number = (uint64_t)maybe_or(job->task, NO_INDEX);
        break;
    case 'b':
        number = (uint64_t)maybe_or(job->task, NO_INDEX) % 10;
        break;
    case 'J':
    case 'j':
        number = job->id;
        break;
    case 'n':
        number = facts->node_index;
        break;
    case 't':
        number = facts->rank;
        break;
    case 's':
        if (facts->step.set)
            buffer_printf(out, "%0*" PRId64, width, facts->step.value);
        else
            buffer_add(out, "batch");
        return true;
    case 'N':
        buffer_add(out, text_or(facts->node, "%N"));
        return true;
    case 'u':
        buffer_add(out, facts->user);
        return true;
    case 'x':
        buffer_add(out, text_or(job->spec->name, ""));
        return true;
    case '%':
        buffer_add(out, "%");
        return true;
    default:
        return false;
    }
    buffer_printf(out, "%0*" PRIu64, width, number);
    if (letter == 'J' && facts->step.set)
        buffer_printf(out, ".%" PRId64, facts->step.value);
    return true;
}

char *output_path_expand(struct arena *arena, const char *pattern, const char *folder, const struct job *job,
                         const struct path_facts *facts)
{
    AUTO_BUFFER struct buffer path = { 0 };
    if (*pattern != '/')
        buffer_printf(&path, "%s%s", folder, text_equal(folder, "/") ? "" : "/");
    bool literal = strchr(pattern, '\\');
    for (const char *at = pattern; *at; at++) {
        if (*at == '\\' && !*++at)
            break;
        if (*at == '%' && !literal) {
            const char *letter = at + 1;
            uint64_t width = 0;
            number_scan(&letter, UINT32_MAX, &width);
            if (expand_letter(*letter, (int)MIN(width, MAX_WIDTH), job, facts, &path)) {
                at = letter;
                continue;
            }
        }
        buffer_append(&path, at, 1);
    }
    return arena_strdup(arena, buffer_text(&path));
}

const char *output_path_pattern(const struct job *job, enum stream stream)
{
    const struct job_spec *spec = job->spec;
    if (stream == STREAM_IN)
        return text_or(spec->stdin_path, "/dev/null");
    if (stream == STREAM_ERR && spec->stderr_path)
        return spec->stderr_path;
    return text_or(spec->stdout_path, job->array_id ? "slurm-%A_%a.out" : "slurm-%j.out");
}

static bool gives_same_name(const char *pattern, const struct job *a, const struct job *b)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct path_facts facts = { .user = "" };
    return text_equal(output_path_expand(&arena, pattern, "/", a, &facts),
                      output_path_expand(&arena, pattern, "/", b, &facts));
}

bool output_path_is_shared(const char *pattern, const struct job *job)
{
    if (!job->array_id)
        return false;
    struct job sibling = *job;
    sibling.id++;
    /* The sibling's index keeps the last digit, which is all that %b prints. */
    sibling.task = maybe_of(job->task.value + 10);
    return gives_same_name(pattern, job, &sibling);
}

bool output_path_names_job(const char *pattern, const struct job *job)
{
    struct job later = *job;
    later.id++;
    later.array_id += job->array_id != 0;
    return !gives_same_name(pattern, job, &later);
}

bool output_path_has_own_output(const struct job *job)
{
    const char *pattern = output_path_pattern(job, STREAM_OUT);
    enum open_mode mode = job->spec->open_mode;
    bool began_empty = mode == OPEN_TRUNCATE ||
                       (job->attempt <= 1 && (mode != OPEN_APPEND || output_path_names_job(pattern, job)));
    return began_empty && !text_equal(pattern, output_path_pattern(job, STREAM_ERR)) &&
           !output_path_is_shared(pattern, job);
}
