/* syntax.h: splits the text of a configuration file into lines, and each line into KEY=VALUE settings. */
#pragma once

#include "model/config/config.h"

struct line_reader {
    const char *at, *end;
    uint32_t lines_read;
    uint32_t line_number; /* Where the latest line began. */
};

struct line_reader line_reader_start(struct bytes text); /* A NUL must follow the text. */
/* Replaces `line` with the next line. Continuations are joined, comments are removed, and every kind of blank
 * becomes a plain space. */
bool line_read(struct line_reader *reader, struct buffer *line, struct error *err);
/* Returns the file or pattern of an Include line, or NULL for any other line. */
const char *line_included_path(struct arena *arena, const char *line);
bool line_split(struct arena *arena, const char *line, setting_vector *settings, struct error *err);
