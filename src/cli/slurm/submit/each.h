/* each.h: makes an array with a task for each line of a file, for --each. */
#pragma once

#include "wire/requests.h"

/* Stores the lines of the file in the message, without the blank ones. A `path` of "-" means stdin. */
bool each_read(struct arena *arena, const char *path, struct submit_request *message, struct error *err);
/* Gives a message that has lines a task for each. If the message has indices already, they choose among the
 * lines, and are only checked. */
bool each_make_array(struct arena *arena, struct submit_request *message, struct error *err);
