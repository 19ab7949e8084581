#include "node/pmi/request.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

enum {
    LENGTH_BYTES = 6
};

static bool too_long(struct error *err)
{
    return error_set(err, ERR_TOO_LARGE, "a request is longer than %d bytes", PMI_MAX_REQUEST_BYTES);
}

static char *copy_text(struct arena *arena, const char *data, size_t size, struct error *err)
{
    if (!memchr(data, 0, size))
        return arena_copy(arena, data, size);
    error_fill(err, ERR_PROTOCOL, "a request holds a NUL byte");
    return NULL;
}

/* Whether the field's value runs to the end of its line, including any spaces. */
static bool is_free_text(const char *name)
{
    return text_equal(name, "value") || text_equal(name, "message");
}

/* A spawn is the only request that has several lines. A spawn is always refused, so its fields need only be
 * found. */
static bool parse_version_1(struct bytes input, struct arena *arena, struct pmi_request *request,
                            struct error *err)
{
    bool is_spawn = input.size >= strlen("mcmd=") && memcmp(input.data, "mcmd=", strlen("mcmd=")) == 0;
    const char *ending = is_spawn ? "\nendcmd\n" : "\n";
    const char *end = memmem(input.data, MIN(input.size, PMI_MAX_REQUEST_BYTES), ending, strlen(ending));
    if (!end)
        return input.size < PMI_MAX_REQUEST_BYTES || too_long(err);
    char *rest = copy_text(arena, input.data, (size_t)(end - input.data), err);
    if (!rest)
        return false;

    const char *separator = is_spawn ? "\n" : " ";
    while (rest && *(rest += strspn(rest, separator))) {
        const char *name = strsep(&rest, "=");
        if (!rest)
            return error_set(err, ERR_PROTOCOL, "\"%.40s\" is not of the form NAME=VALUE", name);
        const char *value = strsep(&rest, !is_spawn && is_free_text(name) ? "" : separator);
        arena_push(arena, &request->fields, { text_equal(name, "mcmd") ? "cmd" : name, value });
    }
    request->size = (size_t)(end - input.data) + strlen(ending);
    return true;
}

/* Terminates the value at *rest, and undoes its escapes in place. Returns false if the value has no closing
 * semicolon. */
static bool cut_value(char **rest)
{
    char *from = *rest, *to = *rest;
    while (*from && (from[0] != ';' || from[1] == ';')) {
        from += *from == ';';
        *to++ = *from++;
    }
    if (!*from)
        return false;
    *to = 0;
    *rest = from + 1;
    return true;
}

static bool parse_version_2(struct bytes input, struct arena *arena, struct pmi_request *request,
                            struct error *err)
{
    if (input.size < LENGTH_BYTES)
        return true;
    const char *header = arena_copy(arena, input.data, LENGTH_BYTES), *cursor = header + strspn(header, " ");
    uint64_t length;
    if (!number_scan(&cursor, UINT32_MAX, &length) || cursor + strspn(cursor, " ") != header + LENGTH_BYTES)
        return error_set(err, ERR_PROTOCOL, "a request does not start with its length");
    if (length > PMI_MAX_REQUEST_BYTES)
        return too_long(err);
    if (input.size < LENGTH_BYTES + length)
        return true;
    char *rest = copy_text(arena, input.data + LENGTH_BYTES, length, err);
    if (!rest)
        return false;

    while (*rest) {
        const char *name = strsep(&rest, "="), *value = rest;
        if (!rest || !cut_value(&rest))
            return error_set(err, ERR_PROTOCOL, "\"%.40s\" is not of the form NAME=VALUE;", name);
        arena_push(arena, &request->fields, { name, value });
    }
    request->size = LENGTH_BYTES + length;
    return true;
}

bool pmi_request_parse(enum pmi_version version, struct bytes input, struct arena *arena,
                       struct pmi_request *request, struct error *err)
{
    *request = (struct pmi_request){ 0 };
    if (!input.size)
        return true;
    return (version == PMI_VERSION_1 ? parse_version_1 : parse_version_2)(input, arena, request, err);
}

const char *pmi_request_field(const struct pmi_request *request, const char *name)
{
    vector_each (field, &request->fields) {
        if (text_equal(field->name, name))
            return field->value;
    }
    return NULL;
}

static void write_version_1(const struct pmi_field *fields, struct buffer *out)
{
    for (const struct pmi_field *field = fields; field->name; field++) {
        if (field->value)
            buffer_printf(out, "%s%s=%s", field == fields ? "" : " ", field->name, field->value);
    }
    buffer_add(out, "\n");
}

static void write_version_2(const struct pmi_field *fields, struct buffer *out)
{
    AUTO_BUFFER struct buffer body = { 0 };
    for (const struct pmi_field *field = fields; field->name; field++) {
        if (!field->value)
            continue;
        buffer_printf(&body, "%s=", field->name);
        for (const char *at = field->value; *at; at++)
            buffer_repeat(&body, *at, *at == ';' ? 2 : 1);
        buffer_add(&body, ";");
    }
    buffer_printf(out, "%-*zu%s", LENGTH_BYTES, body.size, buffer_text(&body));
}

void pmi_reply_write(enum pmi_version version, const struct pmi_field *fields, struct buffer *out)
{
    (version == PMI_VERSION_1 ? write_version_1 : write_version_2)(fields, out);
}
