/* log_file.h: reading a piece of a job's output file. */
#pragma once

#include "wire/inquiry_messages.h"

/* Reads the file at piece->path, and fills in the rest of the piece. A file that does not exist is not an
 * error. This call may block. */
bool log_file_read(const struct log_request *request, struct arena *arena, struct log_piece *piece,
                   struct error *err);
