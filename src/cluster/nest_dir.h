/* nest_dir.h: telling the folder of a `rota nest`, whose jobs may run only inside an allocation. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

#define NEST_CONFIG_NAME "nest.conf"

bool nest_dir_is_nest(const char *dir);
/* Says that `dir` holds a nest, and how to run its jobs. Give it in place of any advice to run `rota up`. */
const char *nest_dir_advice(struct arena *arena, const char *dir);
