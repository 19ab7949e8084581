#include "cli/sge/xml.h"

#include "base/text.h"
#include "client/json_text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define SCHEMAS "http://arc.liv.ac.uk/repos/darcs/sge/source/dist/util/resources/schemas/"

const char *xml_escape(struct arena *arena, const char *text)
{
    static const char special[] = "&<>\"'", *const entities[] = { "&amp;", "&lt;", "&gt;", "&quot;",
                                                                  "&apos;" };
    json_t *valid = json_from_text(text);
    AUTO_BUFFER struct buffer printable = { 0 }, escaped = { 0 };
    text_append_printable(&printable, json_string_value(valid));
    json_decref(valid);
    for (const char *at = buffer_text(&printable); *at; at++) {
        const char *found = strchr(special, *at);
        if (found) {
            buffer_add(&escaped, entities[found - special]);
        } else if (text_after(at, "\xef\xbf\xbe") || text_after(at, "\xef\xbf\xbf")) {
            /* U+FFFE and U+FFFF are valid UTF-8, but XML does not allow them. */
            buffer_add(&escaped, "?");
            at += 2;
        } else {
            buffer_append(&escaped, at, 1);
        }
    }
    return arena_strdup(arena, buffer_text(&escaped));
}

void xml_begin(struct xml *xml, const char *root, const char *schema)
{
    printf("<?xml version='1.0'?>\n<%s", root);
    if (schema)
        printf("  xmlns:xsd=\"" SCHEMAS "%s\"", schema);
    puts(">");
    xml->depth = 1;
}

void xml_open(struct xml *xml, const char *tag)
{
    printf("%*s<%s>\n", 2 * xml->depth++, "", tag);
}

void xml_close(struct xml *xml, const char *tag)
{
    printf("%*s</%s>\n", 2 * --xml->depth, "", tag);
}

void xml_element(const struct xml *xml, const char *tag, const char *format, ...)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_FREE char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        abort();
    va_end(arguments);
    printf("%*s<%s>%s</%.*s>\n", 2 * xml->depth, "", tag, xml_escape(&arena, text), (int)strcspn(tag, " "),
           tag);
}
