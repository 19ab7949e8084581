#include "client/json_print.h"

#include <string.h>

/* Fifteen digits keep the milliseconds of a time. Twelve are enough for the figures that people read. */
static const size_t LAYOUT_FLAGS[] = {
    [JSON_LAYOUT_COMPACT] = JSON_COMPACT | JSON_REAL_PRECISION(15),
    [JSON_LAYOUT_ONE_LINE] = JSON_REAL_PRECISION(15),
    [JSON_LAYOUT_INDENT_2] = JSON_INDENT(2) | JSON_REAL_PRECISION(12),
    [JSON_LAYOUT_INDENT_4] = JSON_INDENT(4) | JSON_REAL_PRECISION(12),
};

/* DEL is the only control character that Jansson does not escape. */
static int append_escaping_del(const char *text, size_t size, void *out)
{
    for (const char *del; (del = memchr(text, 0x7f, size)); text = del + 1) {
        buffer_append(out, text, (size_t)(del - text));
        buffer_add(out, "\\u007F");
        size -= (size_t)(del + 1 - text);
    }
    buffer_append(out, text, size);
    return 0;
}

void json_append(struct buffer *out, json_t *value, enum json_layout layout)
{
    json_dump_callback(value, append_escaping_del, out,
                       LAYOUT_FLAGS[layout] | JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(value);
}

void json_print(FILE *out, json_t *value, enum json_layout layout)
{
    AUTO_BUFFER struct buffer text = { 0 };
    json_append(&text, value, layout);
    fputs(buffer_text(&text), out);
}

void json_print_document(FILE *out, json_t *value)
{
    json_print(out, value, JSON_LAYOUT_INDENT_2);
    fputc('\n', out);
}
