#include "cli/common/desktop_copy.h"

#include <stdbool.h>
#include <string.h>

const char *desktop_copy_original(const char *path)
{
    size_t folder = strlen(DESKTOP_COPY_FOLDER), fixed = strcspn(DESKTOP_COPY_FOLDER, "X");
    bool is_copy = path && strncmp(path, DESKTOP_COPY_FOLDER, fixed) == 0 && strlen(path) > folder &&
                   path[folder] == '/';
    return is_copy ? path + folder : NULL;
}
