/* site_plugins.h: reads the keys that name those of Slurm's plugins for which rota has a counterpart. */
#pragma once

#include "model/config/key.h"

bool site_plugins_set_submit(const struct assignment *to, struct error *err);
/* This also reads job_container.conf. */
bool site_plugins_set_container(const struct assignment *to, struct error *err);
bool site_plugins_set_prolog_flags(const struct assignment *to, struct error *err);

/* Returns the node's line of job_container.conf, or NULL if jobs have no private folders there. */
const struct private_folders_config *site_plugins_private_folders(const struct config *config,
                                                                  const char *node);
