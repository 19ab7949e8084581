/* show_topology.h: `scontrol show topology`. */
#pragma once

#include "cli/slurm/listing/listing.h"
#include "client/client.h"

/* Prints the switches or blocks. `name` picks one of them, or those above a node. NULL picks all. */
bool show_topology(struct client *client, struct view *view, bool as_json, const char *name,
                   struct error *err);
