/* unreserved.h: the functions of unreserved.c. */
#pragma once

#include "core/lifecycle/state.h"

/* For when a memory quota, or what is taken under one, may have changed. */
void unreserved_revise_soon(struct core *core);
/* Gives the node uses of a new charge their memory caps. */
void unreserved_attach(struct core *core, struct running_job *running);
void unreserved_detach(struct core *core, struct running_job *running);
/* Sends the nodes the caps that have changed. */
void unreserved_revise(struct core *core);
