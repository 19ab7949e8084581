/* reboots.h: rebooting a node at an operator's request, once the node has no jobs.
 *
 * The node's record holds the request. When the reboot is issued, the node is set down, and every welcome to
 * its present agent names RebootProgram. The reboot is over when a new agent connects. */
#pragma once

#include "core/lifecycle/state.h"

/* Checks a command with the verb NODE_REBOOT or NODE_CANCEL_REBOOT. */
bool reboots_check_command(const struct core *core, const struct host *host,
                           const struct node_command *command, struct error *err);
void reboots_apply_command(struct core *core, struct host *host, const struct node_command *command,
                           uint32_t uid);
/* Revises the reboot in a record to which an operator is about to apply another verb, so that the end of the
 * reboot does not undo that verb. */
void reboots_yield_to(enum node_verb verb, struct arena *arena, struct node *record);
/* Ends the reboot in the record, if this report from a connecting agent shows that it is over. */
void reboots_note_connection(const struct core *core, const struct machine *machine, struct node *record);
/* Issues the reboots of the nodes that have become idle. Call it before jobs are started. */
void reboots_advance(struct core *core);
