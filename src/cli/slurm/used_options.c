#include "cli/slurm/used_options.h"

#include <string.h>

uint32_t used_options_verbosity(const struct option_parser *parser)
{
    uint32_t level = 0;
    vector_each (name, &parser->names_used)
        level += text_equal(*name, "verbose");
    return level;
}

/* Finds the last use of an option, under any of its names. */
static bool find_value(const struct option_parser *parser, const struct option_def *option,
                       const char **value)
{
    for (size_t i = parser->names_used.count; i-- > 0;) {
        const struct option_def *used = options_find(parser, parser->names_used.items[i]);
        if (used != option && !(used && used->store && options_are_synonyms(used, option)))
            continue;
        *value = text_equal(option->name, "verbose")
                     ? arena_printf(parser->arena, "%u", used_options_verbosity(parser))
                     : parser->values_used.items[i];
        return true;
    }
    return false;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void used_options_list(const struct invocation *cmd, const struct option_parser *parser,
                       const char *time_limit)
{
    static const char rule[] = "-------------------- --------------------";
    string_vector names = { 0 };
    vector_each (name, &parser->names_used) {
        if (!strings_contain(&names, *name))
            arena_push(cmd->arena, &names, *name);
    }
    vector_sort(&names, compare_names);
    command_note(cmd, "defined options");
    command_note(cmd, rule);
    vector_each (name, &names) {
        const struct option_def *option = options_find(parser, *name);
        const char *value;
        if (option && find_value(parser, option, &value))
            command_note(cmd, "%-19s : %s", *name,
                         time_limit && text_equal(*name, "time") ? time_limit : text_or(value, "set"));
    }
    command_note(cmd, rule);
    command_note(cmd, "end of defined options");
}

void used_options_print_block(const struct option_parser *parser, const char *keys, FILE *out)
{
    static const char rule[] = "-----------------------------\n";
    AUTO_BUFFER struct buffer block = { 0 };
    string_vector items = text_split(parser->arena, keys, ",");
    vector_each (item, &items) {
        int length = (int)strcspn(*item, "=?");
        char mark = (*item)[length];
        const struct option_def *option = options_find(parser, mark ? *item + length + 1 : *item);
        const char *value = NULL;
        bool is_given = find_value(parser, option, &value);
        buffer_printf(&block, "%-11.*s = ", length, *item);
        text_append_printable(&block, mark == '?'                    ? (is_given ? "1" : "0")
                                      : is_given                     ? text_or(value, "true")
                                      : option->store == STORE_COUNT ? "0"
                                      : option->arg                  ? "(null)"
                                                                     : "false");
        buffer_add(&block, "\n");
    }
    fprintf(out, "%s%s%s\n", rule, buffer_text(&block), rule);
}
