/* parts.h: connects the parts of `rota import slurm`. */
#pragma once

#include "cli/common/command.h"
#include "client/client.h"

struct import {
    const struct invocation *cmd;
    struct arena *arena;
    struct client *client;
    bool dry_run;
    const char *cluster_name; /* This member and the next two come from Slurm's configuration. */
    uint64_t next_id;
    bool enforces_qos;
    string_vector left_out; /* Each sentence names something that could not be carried over. */
};

#define import_leave_out(import, ...) \
    arena_push((import)->arena, &(import)->left_out, arena_printf((import)->arena, __VA_ARGS__))

/* programs.c */

/* Runs one of Slurm's commands, which prints its times in seconds since 1970 and reads them in UTC. `words`
 * ends with NULL. The output replaces what `out` held. */
bool import_ask_slurm(const char *const *words, struct buffer *out, struct error *err);
#define SLURM(...)        \
    (const char *const[]) \
    {                     \
        __VA_ARGS__, NULL \
    }
/* Runs one of rota's own commands on the import's cluster. */
bool import_tell_rota(const struct import *import, const char *const *words, struct error *err);
/* Returns the value of the first word KEY=VALUE in a line from `scontrol --oneliner`, or NULL if it has none.
 */
const char *import_value_of(const string_vector *words, const char *key);

/* Each of these prints one line that says what it carried over. */

bool import_accounts(struct import *import, struct error *err);
bool import_past_use(struct import *import, struct error *err);
bool import_reservations(struct import *import, struct error *err);
/* Without `since_ms`, the whole history is carried over. */
bool import_history(struct import *import, struct maybe since_ms, struct error *err);
