/* sliced_commands.h: carrying out job commands, at once if they are small, and otherwise one slice a commit.
 *
 * Each slice is stored with a receipt that says how far the command has come, so a command that is repeated
 * after a crash goes on from there. The reply leaves with the last slice's commit. A command outlasts its
 * sender's connection, because the sender may be running in one of the jobs that it cancels. */
#pragma once

#include "controller/loop/peer.h"

void sliced_commands_open(struct controller *controller);
void sliced_commands_close(struct controller *controller);
/* Takes the contents of `ended_jobs`, and answers the peer now or later. */
void sliced_commands_run(struct peer *peer, const struct job_command *request, struct ended_jobs *ended_jobs);
/* Does the next slice of one command, if the next commit can begin. The commands take turns. */
void sliced_commands_follow(struct controller *controller);
/* Refuses every command that is under way, because the core is about to be thrown away. */
void sliced_commands_abandon(struct controller *controller);
/* Call this when the peer's connection has ended. Returns true if a command still needs the peer, and will
 * close it. */
bool sliced_commands_take_over_peer(struct peer *peer);
void sliced_commands_forget_peer(struct peer *peer);
