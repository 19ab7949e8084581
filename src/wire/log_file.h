/* log_file.h: reading a piece of a job's output file. */
#pragma once

#include "wire/inquiry_messages.h"

/* Fills in the piece from its `path`. A file that does not exist is no error. It may block. */
bool log_file_read(const struct log_request *request, struct arena *arena, struct log_piece *piece,
                   struct error *err);
