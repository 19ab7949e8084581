/* This target fuzzes the reader of users' text files, and the parser of ResourceAlias. */
#include "fuzz.h"
#include "model/resource_alias.h"
#include "os/text_file.h"

#include <string.h>

FUZZ(text_files, "\ufeffn1\r\nn2\rn3", "\xff\xfe\x41\x20\x42\x20", "rmem:h_vmem,tmpfs:none")
{
    AUTO_BUFFER struct buffer raw = { 0 }, plain = { 0 };
    buffer_append(&raw, text, size);
    if (!text_decode(&raw, "file", err))
        return;
    text_append_lines(&plain, buffer_bytes(&raw), true);
    assert(!memchr(buffer_text(&plain), '\r', plain.size));
    resource_aliases_parse(arena, buffer_text(&plain), &(resource_alias_vector){ 0 }, err);
}
