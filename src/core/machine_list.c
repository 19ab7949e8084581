#include "core/machine_list.h"

#include "base/number.h"
#include "base/text.h"

static const char *printable_copy(struct arena *arena, const char *text)
{
    AUTO_BUFFER struct buffer safe = { 0 };
    text_append_printable(&safe, arena_printf(arena, "%.*s", MACHINE_LIST_TEXT_BYTES, text));
    return safe.size ? arena_strdup(arena, buffer_text(&safe)) : NULL;
}

/* A name may be followed by job=ID, and then the rest of the line is that job's state. */
static void read_line(struct arena *arena, const char *prefix, const char *line,
                      struct provider_answer *answer)
{
    string_vector words = text_split(arena, line, " \t");
    for (size_t i = 0; i < words.count; i++) {
        struct listed_machine listed = { 0 };
        if (!number_parse_u64(text_or(text_after(words.items[i], prefix), ""), &listed.number))
            continue;
        const char *id = i + 1 < words.count ? text_after(words.items[i + 1], "job=") : NULL;
        if (id) {
            string_vector rest = { .items = words.items + i + 2, .count = words.count - i - 2 };
            listed.outer_id = printable_copy(arena, id);
            listed.outer_state = printable_copy(arena, text_join(arena, &rest, " "));
        }
        arena_push(arena, &answer->listed, listed);
        if (id)
            return;
    }
}

void machine_list_read(struct arena *arena, const char *tag, const char *text, struct provider_answer *answer)
{
    const char *prefix = arena_printf(arena, "%s-", tag);
    string_vector lines = text_split(arena, text, "\r\n");
    vector_each (line, &lines)
        read_line(arena, prefix, *line, answer);
}
