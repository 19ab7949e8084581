/* overrides.h: the changes that scontrol makes to partitions and to nodes' settings. A change is stored, and
 * lasts until a reconfiguration, or until a restart finds that the file has changed the same thing. */
#pragma once

#include "core/lifecycle/state.h"

/* Returns the partition of exactly this name, even where other names are taken as labels, or NULL. */
const struct live_partition *overrides_find_partition(const struct core *core, const char *name);
/* Fails if a job or a reservation needs the partition. */
bool overrides_check_unused(const struct core *core, const char *name, struct error *err);
/* Records a command that has been checked. */
void overrides_add_for_partition(struct core *core, const struct partition_command *command);
bool overrides_check_for_node(const struct host *host, const struct node_settings *settings,
                              struct error *err);
void overrides_add_for_node(struct core *core, struct host *host, const struct node_settings *settings);
/* Forgets the changes that the configuration now contradicts. */
void overrides_follow_config(struct core *core);
/* Forgets the changes that a reconfiguration undoes. A created partition stays for as long as it is in use.
 */
void overrides_reset(struct core *core);
