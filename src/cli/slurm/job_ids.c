#include "cli/slurm/job_ids.h"

#include <string.h>

#define SEPARATORS ", \t\n"

string_vector job_ids_split(struct arena *arena, const string_vector *words)
{
    string_vector ids = { 0 };
    vector_each (word, words) {
        for (const char *at = *word; *(at += strspn(at, SEPARATORS));) {
            size_t length = strcspn(at, SEPARATORS "[");
            if (at[length] == '[')
                length += strcspn(at + length, "]");
            length += strcspn(at + length, SEPARATORS);
            arena_push(arena, &ids, arena_copy(arena, at, length));
            at += length;
        }
    }
    return ids;
}

bool job_ids_parse(struct arena *arena, const char *text, struct job_ref *ref, struct error *err)
{
    const char *dot = strchr(text, '.');
    uint32_t step = 0;
    if (dot && (!number_parse_u32(dot + 1, &step) || step >= FIRST_INTERNAL_STEP))
        return error_set(err, ERR_SYNTAX, "cannot read the step id \"%.60s\"; write it as 12.0 or 12_3.0",
                         text);
    if (!job_ref_parse(arena, arena_copy(arena, text, strcspn(text, ".")), ref, err))
        return false;
    ref->step = (struct maybe){ dot != NULL, step };
    return true;
}

const char *job_ids_text(struct arena *arena, const struct job_ref *ref)
{
    AUTO_BUFFER struct buffer text = { 0 };
    job_ref_format(&(struct job_ref){ ref->id, ref->tasks, .het_offset = ref->het_offset }, &text);
    if (ref->step.set)
        buffer_printf(&text, ".%" PRId64, ref->step.value);
    return arena_strdup(arena, buffer_text(&text));
}
