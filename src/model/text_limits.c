/* The checks walk the RECORD_TYPE tables, so a text that is added to a record has a limit from the start. */
#include "model/text_limits.h"

#include "model/limits.h"

#include <string.h>

/* These texts have no limit of their own. Lists of nodes and of jobs grow with the cluster, and command lines
 * are cut instead. */
#define LONG_TEXTS "nodelist,exclude,host_pattern,queues,predecessors,array_predecessors,submit_line"

static bool check_text(const char *owner, const char *field, const char *text, struct error *err)
{
    size_t size = text ? strlen(text) : 0;
    if (size <= LIMIT_NAME_BYTES)
        return true;
    uint64_t limit = text_equal(field, "name")          ? LIMIT_NAME_BYTES
                     : text_list_has(LONG_TEXTS, field) ? LIMIT_MESSAGE_BYTES
                                                        : LIMIT_TEXT_BYTES;
    return size <= limit ||
           error_set(err, ERR_TOO_LARGE, "the %s's %s has %zu bytes and the limit is %" PRIu64 "; shorten it",
                     owner, field, size, limit);
}

static const void *pointer_at(const char *record, const struct record_field *field)
{
    const void *pointer = NULL;
    if (record)
        memcpy(&pointer, record + field->offset, sizeof pointer);
    return pointer;
}

static bool check_record(const char *owner, const struct record_type *type, const char *record,
                         const char *earlier, struct error *err)
{
    bool fine = true;
    for (size_t i = 0; record && fine && i < type->field_count; i++) {
        const struct record_field *field = &type->fields[i];
        if (field->kind == FIELD_TEXT)
            fine = text_equal(pointer_at(record, field), pointer_at(earlier, field)) ||
                   check_text(owner, field->name, pointer_at(record, field), err);
        else if (field->kind == FIELD_POINTER)
            fine =
                check_record(owner, field->type, pointer_at(record, field), pointer_at(earlier, field), err);
        else if (field->kind == FIELD_RECORD)
            fine = check_record(owner, field->type, record + field->offset,
                                earlier ? earlier + field->offset : NULL, err);
    }
    return fine;
}

bool text_limits_check_job(const struct job_spec *spec, const struct job_spec *earlier, struct error *err)
{
    return check_record("job", &job_spec_type, (const char *)spec, (const char *)earlier, err);
}

bool text_limits_check_step(const struct step_request *request, struct error *err)
{
    return check_record("step", &step_request_type, (const char *)request, NULL, err);
}

const char *text_limits_cut(struct arena *arena, const char *text, size_t max_bytes)
{
    if (!text || strlen(text) <= max_bytes)
        return text;
    size_t kept = max_bytes - strlen("...");
    while (kept && (text[kept] & 0xc0) == 0x80) /* The cut must not split a UTF-8 character. */
        kept--;
    return arena_printf(arena, "%.*s...", (int)kept, text);
}

const char *text_limits_cut_array_line(struct arena *arena, const char *line, const char *indices)
{
    enum {
        KEPT_INDEX_BYTES = 128
    };
    const char *list = line && strlen(line) > LIMIT_ARRAY_LINE_BYTES && strlen(indices) > KEPT_INDEX_BYTES
                           ? strstr(line, arena_copy(arena, indices, KEPT_INDEX_BYTES))
                           : NULL;
    if (list)
        line = arena_printf(arena, "%.*s...%s", (int)(list - line) + KEPT_INDEX_BYTES, line,
                            list + MAX(strspn(list, "0123456789,-:."), KEPT_INDEX_BYTES));
    return text_limits_cut(arena, line, LIMIT_ARRAY_LINE_BYTES);
}
