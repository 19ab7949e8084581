/* xml.h: XML on stdout, indented as Grid Engine does it. It is well formed whatever bytes the texts hold. */
#pragma once

#include "base/arena.h"

/* Start one zeroed. */
struct xml {
    int depth;
};

/* Prints the declaration, and opens the root. `schema` is the path of Grid Engine's own, or NULL. */
void xml_begin(struct xml *xml, const char *root, const char *schema);
/* A `tag` may go on with attributes, whose values have been through xml_escape. */
void xml_open(struct xml *xml, const char *tag);
void xml_close(struct xml *xml, const char *tag);
void xml_element(const struct xml *xml, const char *tag, const char *format, ...) PRINTF_LIKE(3, 4);
const char *xml_escape(struct arena *arena, const char *text);
