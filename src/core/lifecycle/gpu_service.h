/* gpu_service.h: takes single GPUs out of service and returns them, on an agent's report or an operator's
 * command. */
#pragma once

#include "core/lifecycle/state.h"

/* Gives `record` the machine that its agent has just described. The result borrows from the arena. */
void gpu_service_set_machine(const struct core *core, struct arena *arena, struct node *record,
                             const struct machine *machine);
/* Call this after the host's GPUs have changed. It stops the jobs whose GPUs have failed. */
void gpu_service_settle(struct core *core, struct host *host);
/* Checks that the command suits single GPUs, and that the host has those which it names. */
bool gpu_service_check_command(const struct host *host, const struct node_command *command,
                               struct error *err);
void gpu_service_apply_command(struct core *core, struct host *host, const struct node_command *command,
                               uint32_t uid);
/* Clears the Xids of the record's GPUs. The result borrows from the arena. */
void gpu_service_clear_xids(struct arena *arena, struct node *record);
