#include "os/log_folding.h"

#include "base/text.h"

#include <string.h>

#define NODE_WORD "node "

struct group {
    uint64_t written, left_out;
    char *first_left_out;
};

/* Appends the line without the words that are numbers. A word that also has letters is a name and is kept,
 * and so is the word after "node". */
static void append_without_numbers(struct buffer *key, const char *line)
{
    for (bool is_node = false; *line;) {
        size_t size = strcspn(line, " ");
        size += line[size] == ' ';
        if (is_node || strspn(line, "0123456789.,:;_-+%()[] ") < size)
            buffer_append(key, line, size);
        is_node = text_after(line, NODE_WORD);
        line += size;
    }
}

static void append_format(struct buffer *key, const char *format, const char *line)
{
    const char *node = strstr(format, NODE_WORD "%s") ? strstr(line, NODE_WORD) : NULL;
    buffer_add(key, format);
    if (node)
        buffer_append(key, node, strlen(NODE_WORD) + strcspn(node + strlen(NODE_WORD), " "));
}

static struct group *ensure_group(struct log_folding *folding, const struct buffer *key)
{
    struct group *group = map_get(&folding->groups, key->data, key->size);
    if (!group)
        map_put(&folding->groups, key->data, key->size, group = xcalloc(1, sizeof *group));
    return group;
}

static uint64_t leave_out(struct group *group, const char *line)
{
    if (!group->left_out)
        group->first_left_out = xstrdup(line);
    return ++group->left_out;
}

/* Only a line that is written starts a new group of similar lines, so a flood takes no more space in memory
 * than in the log. */
uint64_t log_folding_count(struct log_folding *folding, const char *format, const char *line)
{
    AUTO_BUFFER struct buffer like_key = { 0 }, format_key = { 0 };
    buffer_add(&like_key, "like ");
    append_without_numbers(&like_key, line);
    struct group *like = map_get(&folding->groups, like_key.data, like_key.size);
    if (like && like->written == LOG_MAX_LIKE_LINES)
        return leave_out(like, line);

    buffer_add(&format_key, "format ");
    append_format(&format_key, format, line);
    struct group *of_format = ensure_group(folding, &format_key);
    if (of_format->written == LOG_MAX_LINES_OF_FORMAT)
        return leave_out(of_format, line);
    of_format->written++;
    ensure_group(folding, &like_key)->written++;
    return 0;
}

void log_folding_reset(struct log_folding *folding, void (*report)(const char *line, uint64_t left_out))
{
    map_each (entry, &folding->groups) {
        const struct group *group = entry->value;
        if (group->left_out)
            report(group->first_left_out, group->left_out);
        free(group->first_left_out);
    }
    map_free(&folding->groups, free);
}
