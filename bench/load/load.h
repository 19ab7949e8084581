/* load.h: the parts of rota-load, which bench/scale drives. Each gives false with the error set. */
#pragma once

#include "base/error.h"
#include "model/job_spec.h"

#define LOAD_FIRST_UID 20000
#define LOAD_USERS 200

/* Joins stand-in agents to the cluster of the token, and serves until it is killed. Prints a line whenever
 * all are connected. They end every job at once, but for those whose name starts with "stay". */
bool load_nodes(const char *token, uint32_t count, struct error *err);

/* Each submits separate jobs to the cluster that commands would find. The first needs root. */

/* Of many users and shapes, all different, and each in need of a GPU. */
bool load_mixed_jobs(const char *name, uint32_t count, struct error *err);
/* A held job, whose id it prints, and then `count` that each wait for the one before, or for that one. */
bool load_dependent_jobs(uint32_t count, bool chained, struct error *err);
struct job_spec load_mixed_spec(const char *name, uint64_t number, struct arena *arena);

/* Writes ended jobs, spread over the last 100 days, straight into the store of a cluster that is down. */
bool load_history(const char *dir, uint32_t count, struct error *err);
