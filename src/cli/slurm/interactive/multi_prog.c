#include "cli/slurm/interactive/multi_prog.h"

#include "base/ranges.h"
#include "base/text.h"

#include <string.h>

#define BLANKS " \t\r"

struct scanner {
    const char *at;
    uint32_t line;
};

static bool skip_continuation(struct scanner *scanner)
{
    const char *next = text_or(text_after(scanner->at, "\\\n"), text_after(scanner->at, "\\\r\n"));
    scanner->line += next != NULL;
    scanner->at = text_or(next, scanner->at);
    return next;
}

static bool scan_word(struct scanner *scanner, struct buffer *word, struct error *err)
{
    char quote = 0;
    while (*scanner->at && *scanner->at != '\n' && (quote || !strchr(BLANKS, *scanner->at))) {
        if (skip_continuation(scanner))
            continue;
        char byte = *scanner->at++;
        if (byte == quote)
            quote = 0;
        else if (!quote && (byte == '\'' || byte == '"'))
            quote = byte;
        else if (!quote && byte == '\\' && *scanner->at)
            buffer_append(word, scanner->at++, 1);
        else
            buffer_append(word, &byte, 1);
    }
    return !quote || error_set(err, ERR_INVALID, "a %c is never closed; add the other one", quote);
}

/* Reads the words of one line, and leaves the scanner at the line's end. */
static bool scan_line(struct arena *arena, struct scanner *scanner, string_vector *words, struct error *err)
{
    for (;;) {
        do
            scanner->at += strspn(scanner->at, BLANKS);
        while (skip_continuation(scanner));
        if (*scanner->at == '#' && !words->count)
            scanner->at += strcspn(scanner->at, "\n");
        if (!*scanner->at || *scanner->at == '\n')
            return true;
        AUTO_BUFFER struct buffer word = { 0 };
        if (!scan_word(scanner, &word, err))
            return false;
        arena_push(arena, words, arena_strdup(arena, buffer_text(&word)));
    }
}

/* The ranks are kept in the order in which they were written, because %o is a task's position in that
 * order. */
static bool read_ranks(struct arena *arena, const char *text, struct ranges *taken, u32_vector *ranks,
                       struct error *err)
{
    string_vector pieces = text_split(arena, text, ",");
    vector_each (piece, &pieces) {
        AUTO_RANGES struct ranges named = { 0 };
        if (!ranges_parse(&named, *piece, err))
            return error_set(err, ERR_INVALID, "cannot read the ranks \"%.60s\"; write them as 0, 1-3,7 or *",
                             text);
        if (ranges_overlap(&named, taken))
            return error_set(err, ERR_INVALID,
                             "%.60s names a rank that has a program already; give each rank one", *piece);
        ranges_add_all(taken, &named);
        vector_each (run, &named.runs) {
            range_each (rank, run)
                arena_push(arena, ranks, rank);
        }
    }
    return true;
}

static bool add_program(struct arena *arena, const string_vector *line, const string_vector *arguments,
                        struct ranges *taken, struct multi_prog *file, struct error *err)
{
    if (line->count < 2)
        return error_set(err, ERR_INVALID, "there is no program; write the ranks and then the command");
    struct task_program program = { .words = { line->items + 1, line->count - 1, 0 } };
    vector_each (argument, arguments)
        arena_push(arena, &program.words, *argument);
    if (text_equal(line->items[0], "*")) {
        bool is_first = !file->rest.count;
        file->rest = program.words;
        return is_first || error_set(err, ERR_INVALID, "* has a program already; keep one such line");
    }
    if (!read_ranks(arena, line->items[0], taken, &program.ranks, err))
        return false;
    arena_push(arena, &file->programs, program);
    return true;
}

bool multi_prog_parse(struct arena *arena, const char *text, const string_vector *arguments,
                      struct multi_prog *file, struct error *err)
{
    *file = (struct multi_prog){ 0 };
    AUTO_RANGES struct ranges taken = { 0 };
    for (struct scanner scanner = { text, 1 }; *scanner.at; scanner.line++) {
        string_vector line = { 0 };
        if (!scan_line(arena, &scanner, &line, err) ||
            (line.count && !add_program(arena, &line, arguments, &taken, file, err)))
            return error_wrap(err, "line %u", scanner.line);
        scanner.at += *scanner.at == '\n';
    }
    file->tasks = ranges_empty(&taken) ? 0 : ranges_last(&taken) + 1;
    return true;
}

bool multi_prog_assign(struct arena *arena, const struct multi_prog *file, uint32_t tasks,
                       struct step_launch *launch, struct error *err)
{
    if (file->tasks > tasks)
        return error_set(err, ERR_INVALID, "it names rank %u, and the step has %u task%s; add --ntasks=%u",
                         file->tasks - 1, tasks, text_plural(tasks), file->tasks);
    AUTO_FREE bool *named = xcalloc(tasks, sizeof *named);
    launch->programs.count = 0;
    vector_each (program, &file->programs) {
        arena_push(arena, &launch->programs, *program);
        vector_each (rank, &program->ranks)
            named[*rank] = true;
    }
    struct task_program rest = { .words = file->rest };
    for (uint32_t rank = 0; rank < tasks; rank++) {
        if (!named[rank])
            arena_push(arena, &rest.ranks, rank);
    }
    if (rest.ranks.count && !rest.words.count)
        return error_set(err, ERR_INVALID,
                         "No executable program specified for task %u; add a line for it, or for *",
                         rest.ranks.items[0]);
    if (rest.ranks.count)
        arena_push(arena, &launch->programs, rest);
    return true;
}
