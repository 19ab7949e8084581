/* xml.h: prints XML on stdout, indented as Grid Engine indents it. The XML is well formed whatever bytes
 * the text holds. */
#pragma once

#include "base/arena.h"

/* Initialize this with zeros. */
struct xml {
    int depth;
};

/* Prints the declaration, and opens the root element. `schema` is the path of Grid Engine's own schema, or
 * NULL. */
void xml_begin(struct xml *xml, const char *root, const char *schema);
/* A `tag` may include attributes, whose values must have been through xml_escape. */
void xml_open(struct xml *xml, const char *tag);
void xml_close(struct xml *xml, const char *tag);
void xml_element(const struct xml *xml, const char *tag, const char *format, ...) PRINTF_LIKE(3, 4);
const char *xml_escape(struct arena *arena, const char *text);
