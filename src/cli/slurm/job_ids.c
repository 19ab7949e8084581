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

const char *job_ids_text(struct arena *arena, const struct job_ref *ref)
{
    AUTO_BUFFER struct buffer text = { 0 };
    job_ref_format(ref, &text);
    return arena_strdup(arena, buffer_text(&text));
}
