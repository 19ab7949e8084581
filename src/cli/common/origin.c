#include "cli/common/origin.h"

#include "cli/common/shell_word.h"
#include "os/git.h"

#include <string.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-"

/* Only what must be quoted is, so that the line reads as it was typed: --time=1:00 --wrap='a b'. */
static void append_word(struct arena *arena, const char *word, struct buffer *line)
{
    size_t plain = strspn(word, NAME_BYTES "+./,@=:%"), name = strspn(word, NAME_BYTES);
    if (plain && !word[plain]) {
        buffer_printf(line, " %s", word);
        return;
    }
    size_t prefix = word[name] == '=' ? name + 1 : 0;
    buffer_printf(line, " %.*s%s", (int)prefix, word, shell_word(arena, word + prefix));
}

const char *origin_quote_line(struct arena *arena, const char *name, const string_vector *words)
{
    AUTO_BUFFER struct buffer line = { 0 };
    buffer_add(&line, name);
    vector_each (word, words)
        append_word(arena, *word, &line);
    return arena_strdup(arena, buffer_text(&line));
}

string_vector origin_split_line(struct arena *arena, const char *line)
{
    string_vector words = { 0 };
    for (const char *at = line; *at && *at != '#'; at += *at == ' ') {
        AUTO_BUFFER struct buffer word = { 0 };
        for (bool is_quoted = false; *at && (is_quoted || *at != ' '); at++) {
            if (*at == '\'') {
                is_quoted = !is_quoted;
                continue;
            }
            at += !is_quoted && *at == '\\' && at[1];
            buffer_append(&word, at, 1);
        }
        arena_push(arena, &words, arena_strdup(arena, buffer_text(&word)));
    }
    return words;
}

void origin_note_commit(struct arena *arena, struct job_spec *spec)
{
    spec->git_commit = git_commit_of(arena, spec->work_dir);
    if (!spec->git_commit && spec->submit_dir && !text_equal(spec->submit_dir, spec->work_dir))
        spec->git_commit = git_commit_of(arena, spec->submit_dir);
}
