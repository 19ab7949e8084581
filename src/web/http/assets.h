/* assets.h: serves the dashboard's files and the OpenAPI description, which are built into the program. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

struct asset {
    struct bytes content;
    const char *type;
};

/* Finds the file for the path of an address. Returns false if the path is a call of the API, or is
 * unknown. */
bool assets_find(const char *path, struct asset *asset);
