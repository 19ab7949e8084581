/* pilots.h: the parts of `rota pool` that only pools of pilots have. They run in the command, and not in the
 * controller. */
#pragma once

#include "cli/rota/rota.h"

/* Tries the pool's request on the outer scheduler. Settings that the `present` ones and the `changes` both
 * lack, such as the nodes' size, are looked up there and added to `changes`. Does nothing for a pool of other
 * machines. */
bool pilots_check(struct arena *arena, const char *pool, const string_vector *present, string_vector *changes,
                  struct error *err);
/* Prints the log of each pilot that the pool has had. `which` may name one job of the outer scheduler, or one
 * node. */
bool pilots_print_logs(struct arena *arena, const char *cluster_dir, const char *pool, const char *which,
                       struct error *err);
