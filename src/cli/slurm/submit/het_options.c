#include "cli/slurm/submit/het_options.h"

#include "model/limits.h"

#define SEPARATOR ":"
/* Slurm also passes on a hold, a dependency and a begin time. Here those of one part keep all the parts
 * waiting. */
#define INHERITED_OPTIONS                                                                                    \
    "account,chdir,comment,deadline,distribution,error,exclude,export,input,job-name,label,mem,mpi,nice,no-" \
    "kill,"                                                                                                  \
    "open-mode,output,priority,propagate,qos,quiet,reservation,signal,task-epilog,task-prolog,time,time-"    \
    "min,"                                                                                                   \
    "test-only,unbuffered,wckey,jobid,overlap"

/* Returns how many of the words belong to the first part. */
static bool measure_part(const struct option_parser *parser, const string_vector *words,
                         bool parts_have_operands, size_t *length, struct error *err)
{
    string_vector operands;
    if (!options_scan(parser, words, &operands, err))
        return false;
    size_t first = words->count - operands.count,
           end = parts_have_operands ? words->count : MIN(first + 1, words->count);
    for (*length = first; *length < end; ++*length) {
        if (text_equal(words->items[*length], SEPARATOR))
            return true;
    }
    *length = words->count;
    return true;
}

bool het_options_split(const struct option_parser *parser, const string_vector *words,
                       bool parts_have_operands, word_lists *parts, struct error *err)
{
    *parts = (word_lists){ 0 };
    for (string_vector rest = { words->items, words->count }; parts->count < LIMIT_HET_PARTS;) {
        size_t length = rest.count;
        if (strings_contain(&rest, SEPARATOR) &&
            !measure_part(parser, &rest, parts_have_operands, &length, err))
            return false;
        arena_push(parser->arena, parts, (string_vector){ rest.items, length });
        if (length == rest.count)
            return true;
        rest = (string_vector){ rest.items + length + 1, rest.count - length - 1 };
    }
    return error_set(err, ERR_TOO_LARGE,
                     "the command line has over %d parts; give each part more nodes instead",
                     LIMIT_HET_PARTS);
}

static bool asks_for_memory(const string_vector *words)
{
    vector_each (word, words) {
        if (text_after(*word, "--mem-per-"))
            return true;
    }
    return false;
}

/* Only an option's last use is passed on, so that the list does not grow from part to part. */
string_vector het_options_inherited(const struct option_parser *previous, const string_vector *own)
{
    string_vector words = { 0 };
    for (size_t i = 0; i < previous->names_used.count; i++) {
        const char *name = previous->names_used.items[i], *value = previous->values_used.items[i];
        const string_vector later = { previous->names_used.items + i + 1,
                                      previous->names_used.count - i - 1 };
        bool is_replaced =
            strings_contain(&later, name) ||
            (text_equal(name, "mem") && (asks_for_memory(own) || strings_contain(&later, "mem-per-cpu") ||
                                         strings_contain(&later, "mem-per-gpu")));
        if (text_list_has(INHERITED_OPTIONS, name) && !is_replaced)
            arena_push(previous->arena, &words,
                       arena_printf(previous->arena, "--%s%s%s", name, value ? "=" : "", text_or(value, "")));
    }
    return words;
}

void het_options_follow(const struct job_spec *first, struct job_spec *later)
{
    later->name = text_or(later->name, first->name);
    later->command = text_or(later->command, first->command);
    later->work_dir = first->work_dir;
    later->submit_dir = first->submit_dir;
    later->submit_host = first->submit_host;
    later->submit_line = first->submit_line;
    later->git_commit = first->git_commit;
}

void het_options_move_warnings(struct arena *arena, struct job_spec *later, struct job_spec *first)
{
    vector_each (warning, &later->warnings) {
        if (!strings_contain(&first->warnings, *warning))
            arena_push(arena, &first->warnings, *warning);
    }
    later->warnings = (string_vector){ 0 };
}
