#include "core/explain/error_lines.h"

#include <stdbool.h>
#include <string.h>

enum {
    TAB_COLUMNS = 4
};

static const struct {
    const char *sign, *advice;
} known_errors[] = {
    { "CUDA out of memory",
      "The GPU's own memory ran out, which --mem does not change. Use smaller batches or a larger GPU." },
    { "No space left on device", "A disk is full. Free some room, or write somewhere else." },
    { "Disk quota exceeded", "Your disk quota is used up. Free some room, or write somewhere else." },
    { "ModuleNotFoundError", "Python lacks a module there. Activate the environment in the script, and check "
                             "that the node can see it." },
    { "error while loading shared libraries",
      "The node lacks a library. Load its module in the script, or set LD_LIBRARY_PATH there." },
    { "Too many open files", "Raise the limit with `ulimit -n` in the script, or close files sooner." },
    { "Permission denied", "Check that you may use that file from the job's node." },
    { "No such file or directory", "Check that the path exists on the job's node, and that a relative one "
                                   "starts from its working folder." },
    { "bad_alloc", "It could not get memory. Ask for more, and look for a `ulimit -v`." },
    { "MemoryError", "It could not get memory. Ask for more, and look for a `ulimit -v`." },
};

static const char *tidy(struct arena *arena, const char *start, const char *end, size_t max_bytes)
{
    while (end > start && (end[-1] == '\r' || end[-1] == ' ' || end[-1] == '\t'))
        end--;
    const char *restart = end > start ? memrchr(start, '\r', (size_t)(end - start)) : NULL;
    AUTO_BUFFER struct buffer line = { 0 };
    for (const char *at = restart ? restart + 1 : start; at < end; at++) {
        bool begins_character = ((unsigned char)*at & 0xc0) != 0x80;
        if (line.size >= max_bytes + (begins_character ? 0 : 4)) {
            buffer_add(&line, "...");
            break;
        }
        if (*at == '\t')
            buffer_repeat(&line, ' ', TAB_COLUMNS - line.size % TAB_COLUMNS);
        else
            buffer_append(&line, *at ? at : "?", 1);
    }
    return arena_strdup(arena, buffer_text(&line));
}

string_vector error_lines_last(struct arena *arena, struct bytes tail, size_t max_lines, size_t max_bytes)
{
    string_vector lines = { 0 };
    for (size_t end = tail.size; end && lines.count < max_lines;) {
        const char *newline = memrchr(tail.data, '\n', end);
        const char *line = tidy(arena, newline ? newline + 1 : tail.data, tail.data + end, max_bytes);
        if (*line)
            arena_push(arena, &lines, line);
        end = newline ? (size_t)(newline - tail.data) : 0;
    }
    for (size_t i = 0; i < lines.count / 2; i++) {
        const char *earlier = lines.items[lines.count - 1 - i];
        lines.items[lines.count - 1 - i] = lines.items[i];
        lines.items[i] = earlier;
    }
    return lines;
}

const char *error_lines_advice(const string_vector *lines)
{
    for (size_t i = lines->count; i--;) {
        for (size_t j = 0; j < COUNT_OF(known_errors); j++) {
            if (strstr(lines->items[i], known_errors[j].sign))
                return known_errors[j].advice;
        }
    }
    return NULL;
}
