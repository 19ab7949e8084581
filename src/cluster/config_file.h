/* config_file.h: reading a configuration from this machine's files and user database. */
#pragma once

#include "model/config/config.h"

/* Reads the file and all that it includes, as config_load does. It may block. */
struct config *config_file_load(const char *path, struct error *err);
/* Reads the same files for a check, as review.h describes. */
struct config *config_file_review(const char *path, struct config_review *review, struct error *err);
