/* script.h: reads a job's script as any text file is read, except for the parts that must keep their
 * bytes. */
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/error.h"

#include <stdint.h>

struct script {
    const char *name; /* The name that messages use for the script. */
    /* A NUL follows the text. A binary payload after the commands may contain more NULs. */
    struct bytes text;
    /* If the first line had a plain end, this is the first line that had a Windows one. Otherwise it is 0. */
    uint32_t first_pasted_line;
};

/* Makes a script of UTF-8 text, with the line ends and marks mended as in os/text_file.h. These keep their
 * bytes: a binary payload, a here-document that a plain line opens, and a carriage return inside a command.
 */
struct script script_from_text(struct arena *arena, const char *name, struct bytes raw);
/* Reads the descriptor to its end, and makes a script of it. */
bool script_read(struct arena *arena, int fd, const char *name, struct script *script, struct error *err);
/* If the command opens a here-document, returns the word that ends the document. Otherwise returns NULL. */
const char *script_here_document_end(struct arena *arena, const char *command);
