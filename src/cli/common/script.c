#include "cli/common/script.h"

#include "base/text.h"
#include "model/limits.h"
#include "os/files.h"
#include "os/text_file.h"

#include <ctype.h>
#include <string.h>

static bool is_binary(unsigned char byte)
{
    return byte < '\a' || (byte > '\r' && byte < ' ' && byte != '\033');
}

/* A script has a binary payload only if it contains a NUL. The payload starts on the first line that has a
 * byte which text never has. */
static size_t size_before_payload(struct bytes raw)
{
    if (!memchr(raw.data, '\0', raw.size))
        return raw.size;
    size_t line_start = 0;
    for (size_t i = 0; !is_binary((unsigned char)raw.data[i]); i++) {
        if (raw.data[i] == '\n')
            line_start = i + 1;
    }
    return line_start;
}

const char *script_here_document_end(struct arena *arena, const char *command)
{
    const char *word = strstr(command, "<<");
    if (!word)
        return NULL;
    word += strlen("<<");
    word += strspn(word, " \t-\\'\"");
    if (!isalpha((unsigned char)*word) && *word != '_' && *word != '!')
        return NULL;
    return arena_copy(arena, word, strcspn(word, " \t\r\n'\";|&<>)"));
}

static bool is_comment(const char *line)
{
    line = text_or(text_after(line, "\ufeff"), line);
    return line[strspn(line, " \t")] == '#';
}

static bool ends_document(const char *line, const char *end_word)
{
    const char *rest = text_after(line + strspn(line, "\t"), end_word);
    return rest && !rest[strspn(rest, "\r\n")];
}

/* Returns the script's `first_pasted_line`. A lone carriage return ends a comment, which would otherwise hide
 * whatever follows it. */
static uint32_t append_lines(struct buffer *out, const char *text)
{
    AUTO_ARENA struct arena scratch = { 0 };
    const char *document_end = NULL;
    bool has_newlines = strchr(text, '\n');
    uint32_t first_from_windows = 0;
    for (uint32_t number = 1; *text; number++) {
        size_t size = strcspn(text, "\n");
        size += text[size] == '\n';
        const char *line = arena_copy(&scratch, text, size);
        text += size;
        if (document_end && !ends_document(line, document_end)) {
            buffer_printf(out, "%s%s", line, line[size - 1] == '\n' ? "" : "\n");
            continue;
        }
        bool from_windows = strstr(line, "\r\n");
        if (from_windows && !first_from_windows)
            first_from_windows = number;
        text_append_lines(out, (struct bytes){ line, size }, !has_newlines || is_comment(line));
        document_end = from_windows || is_comment(line) ? NULL : script_here_document_end(&scratch, line);
    }
    return first_from_windows > 1 ? first_from_windows : 0;
}

struct script script_from_text(struct arena *arena, const char *name, struct bytes raw)
{
    AUTO_BUFFER struct buffer mended = { 0 };
    raw.data = text_or(raw.data, "");
    size_t text_size = size_before_payload(raw);
    AUTO_FREE char *text = xasprintf("%.*s", (int)text_size, raw.data);
    uint32_t first_pasted_line = append_lines(&mended, text);
    buffer_append(&mended, raw.data + text_size, raw.size - text_size);
    return (struct script){ name,
                            { arena_copy(arena, buffer_text(&mended), mended.size), mended.size },
                            first_pasted_line };
}

bool script_read(struct arena *arena, int fd, const char *name, struct script *script, struct error *err)
{
    AUTO_BUFFER struct buffer raw = { 0 };
    if (!fd_read_all(fd, name, LIMIT_SCRIPT_BYTES, &raw, err)) {
        if (err->code == ERR_TOO_LARGE)
            error_fill(err, ERR_TOO_LARGE,
                       "%s is longer than a script may be (%s); keep data in a file of its own", name,
                       size_text(LIMIT_SCRIPT_BYTES).text);
        return false;
    }
    if (!text_decode(&raw, name, err))
        return false;
    if (raw.size && !size_before_payload(buffer_bytes(&raw)))
        return error_set(err, ERR_INVALID, "%s does not start with text; save the script as UTF-8", name);
    *script = script_from_text(arena, name, buffer_bytes(&raw));
    return true;
}
