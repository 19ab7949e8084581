/* features.h: tying the features in nodes/, pools/ and requests/ to the loop, which knows none of them.
 *
 * A feature that has state gets a row in the table in features.c. A feature that must act when a commit is
 * made is called from one of the commit hooks there. */
#pragma once

#include "controller/loop/state.h"

/* Opens the loop and every feature. The controller must have its event base and its store. */
void features_open(struct controller *controller);
/* Gives the controller a core, and the features their state, from what is stored. Takes `config` whatever the
 * result. */
bool features_load(struct controller *controller, struct config *config, struct error *err);
/* Runs one pass of the loop, without waiting for anything. */
void features_pass(struct controller *controller);
/* Closes every peer, every feature and the loop. The core and the store are left to the caller. */
void features_close(struct controller *controller);
