/* assets.h: the dashboard's files and the OpenAPI description, which are built into the program. */
#pragma once

#include "base/buffer.h"

#include <stdbool.h>

struct asset {
    struct bytes content;
    const char *type;
};

/* What this path of an address gives, if it is neither a call nor unknown. */
bool assets_find(const char *path, struct asset *asset);
