#include "model/error_key.h"

#include "base/text.h"

#include <ctype.h>
#include <string.h>

/* Returns the end of a number in any base, with its fraction, its exponent and a unit of size. */
static const char *skip_number(const char *at)
{
    static const char *const units[] = {
        " bytes", " KiB", " MiB", " GiB", " TiB", " KB", " MB", " GB", " TB"
    };
    at += *at == '-';
    while (isxdigit((unsigned char)*at) || *at == 'x' ||
           (*at && strchr(".,+-", *at) && isdigit((unsigned char)at[1])))
        at++;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        at = text_or(text_after(at, units[i]), at);
    return at;
}

/* Returns the end of the path or the quotation that begins here, or NULL. */
static const char *skip_name(const char *at)
{
    const char *quote = *at == '\'' || *at == '"' ? strchr(at + 1, *at) : NULL;
    size_t size = strcspn(at, " ");
    if (quote)
        return quote + 1;
    bool is_path = size > 2 && (memchr(at, '/', size) || memchr(at, '.', size - 1));
    return is_path && !memmem(at, size, "Error:", strlen("Error:")) ? at + size : NULL;
}

/* Returns the end of the path of a script's copy that begins here, or NULL. Each run has a copy of its own.
 */
static const char *skip_script_copy(const char *at)
{
    size_t size = strcspn(at, " ");
    return memmem(at, size, "/script-", strlen("/script-")) ? at + size : NULL;
}

static void add_masked(const char *line, enum error_key_detail detail, struct buffer *key)
{
    const struct known_error *known = known_errors_match(line);
    /* The rest of a message about a GPU's memory lists whichever processes were there. */
    if (known && known->kind == KNOWN_GPU_MEMORY)
        line = known->sign;
    /* The row keeps two errors with different advice apart, whatever is masked. */
    buffer_printf(key, "\n%s\n", known ? known->sign : "");
    for (const char *at = line += strspn(line, " "); *at;) {
        bool begins_word = at == line || at[-1] == ' ';
        const char *end = NULL;
        if (begins_word)
            end = detail == ERROR_KEY_WITHOUT_NAMES ? skip_name(at) : skip_script_copy(at);
        if (!end && isdigit((unsigned char)at[begins_word && *at == '-']))
            end = skip_number(at);
        buffer_append(key, end ? "#" : at, 1);
        at = end ?: at + 1;
    }
}

void error_key_add(const struct output_errors *errors, bool uses_last_line, enum error_key_detail detail,
                   struct buffer *key)
{
    const char *cause = errors->cause;
    if (uses_last_line && (!cause || errors->cause_is_old))
        cause = errors->last_line;
    /* The folder of a script's copy differs from node to node. */
    if (errors->cause_is_beside_script || errors->setup_is_beside_script)
        detail = ERROR_KEY_WITHOUT_NAMES;
    add_masked(text_or(errors->setup, ""), detail, key);
    add_masked(text_or(cause, ""), detail, key);
    buffer_printf(key, "\n%d", errors->cause_is_beside_script);
}
