#include "sim/swf.h"

#include "base/size.h"

#include <math.h>
#include <string.h>

/* The format numbers the fields of a line from 1. */
enum {
    SWF_ID = 1,
    SWF_SUBMIT = 2,
    SWF_RUN = 4,
    SWF_ALLOCATED = 5,
    SWF_REQUESTED = 8,
    SWF_LIMIT = 9,
    SWF_USER = 12,
    SWF_FIELDS = 18,
};

/* A value up to this size fits a count of processors, a user's id or a time in seconds. */
#define LARGEST_FIELD 4e9
#define BLANKS " \t"

static bool read_fields(const char *line, double fields[SWF_FIELDS + 1], struct error *err)
{
    int count = 0;
    for (line += strspn(line, BLANKS); *line; line += strspn(line, BLANKS)) {
        size_t length = strcspn(line, BLANKS);
        char *end;
        double value = strtod(line, &end);
        if (end != line + length || !isfinite(value))
            return error_set(err, ERR_SYNTAX,
                             "field %d is \"%.*s\", which is no number; -1 stands for unknown", count + 1,
                             (int)MIN(length, 40), line);
        if (++count <= SWF_FIELDS)
            fields[count] = value;
        line = end;
    }
    return count == SWF_FIELDS ||
           error_set(err, ERR_SYNTAX, "a job has %d fields, and this line has %d", SWF_FIELDS, count);
}

static bool read_job(struct workload *workload, const char *line, struct error *err)
{
    static const int used[] = { SWF_SUBMIT, SWF_RUN, SWF_ALLOCATED, SWF_REQUESTED, SWF_LIMIT, SWF_USER };
    double fields[SWF_FIELDS + 1];
    if (!read_fields(line, fields, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(used); i++) {
        if (fields[used[i]] > LARGEST_FIELD)
            return error_set(err, ERR_SYNTAX, "field %d is %g, which is out of range", used[i],
                             fields[used[i]]);
    }
    double cpus = fields[SWF_REQUESTED] >= 1 ? fields[SWF_REQUESTED] : fields[SWF_ALLOCATED];
    if (cpus < 1 || fields[SWF_RUN] <= 0 || fields[SWF_SUBMIT] < 0) {
        workload->skipped++;
        return true;
    }
    vector_push(&workload->jobs,
                (struct workload_job){
                    .submit_ms = llround(1000 * fields[SWF_SUBMIT]),
                    .run_ms = llround(1000 * fields[SWF_RUN]),
                    .uid = (uint32_t)MAX(fields[SWF_USER], 0),
                    .cpus = (uint32_t)cpus,
                    .id = arena_printf(&workload->arena, "%.0f", fields[SWF_ID]),
                    .limit_s = { fields[SWF_LIMIT] > 0, (int64_t)ceil(MAX(fields[SWF_LIMIT], 0)) } });
    return true;
}

/* Sets `size` if the comment gives a value for `key`. The value -1 stands for unknown. */
static bool read_size(const char *comment, const char *key, uint64_t *size, struct error *err)
{
    const char *value = text_after_nocase(comment + strspn(comment, ";" BLANKS), key);
    if (!value || value[strspn(value, BLANKS)] != ':')
        return true;
    value += strspn(value, ":" BLANKS);
    return text_after(value, "-1") || (number_scan(&value, UINT32_MAX, size) && *size) ||
           error_set(err, ERR_SYNTAX, "%s must be a number above 0", key);
}

bool swf_read(struct workload *workload, const char *name, const char *text, struct error *err)
{
    AUTO_BUFFER struct buffer line = { 0 };
    uint64_t processors = 0, nodes = 0;
    for (size_t number = 1; *text; text += line.size + (text[line.size] == '\n'), number++) {
        buffer_resize(&line, 0);
        buffer_append(&line, text, strcspn(text, "\n"));
        const char *start = buffer_text(&line) + strspn(buffer_text(&line), BLANKS);
        bool read = *start == ';' ? read_size(start, "MaxProcs", &processors, err) &&
                                        read_size(start, "MaxNodes", &nodes, err)
                                  : !*start || read_job(workload, start, err);
        if (!read)
            return error_wrap(err, "%s:%zu: line %zu is malformed", name, number, number);
    }
    processors = processors ? processors : nodes;
    if (processors)
        arena_push(&workload->arena, &workload->nodes,
                   (struct node){ "machine", .hardware = { .cpus = (uint32_t)processors,
                                                           .memory_bytes = processors * GIB } });
    workload_sort(workload);
    return true;
}
