/* load.h: declares the parts of rota-load, which bench/scale drives. On failure, each part returns false and
 * fills `err`. */
#pragma once

#include "base/error.h"
#include "model/job_spec.h"

#define LOAD_FIRST_UID 20000
#define LOAD_USERS 200

/* Joins stand-in agents to the token's cluster, and serves until the process is killed. Prints a line
 * whenever all the agents are connected. The agents end every job at once, except a job whose name starts
 * with "stay". */
bool load_nodes(const char *token, uint32_t count, struct error *err);

/* The next two functions submit separate jobs to the cluster that rota's commands would find. */

/* Submits jobs of many users and shapes, each of which differs from the others and needs a GPU. Needs
 * root. */
bool load_mixed_jobs(const char *name, uint32_t count, struct error *err);
/* Submits a held job and prints its id. Then submits `count` more jobs, each of which waits for the previous
 * job if `chained` is set, and otherwise for the held job. */
bool load_dependent_jobs(uint32_t count, bool chained, struct error *err);
struct job_spec load_mixed_spec(const char *name, uint64_t number, struct arena *arena);

/* Writes ended jobs, spread over the last 100 days, straight into the store of a cluster that is down. */
bool load_history(const char *dir, uint32_t count, struct error *err);
