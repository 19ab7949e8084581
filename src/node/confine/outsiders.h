/* outsiders.h: confines, as part of a job, processes that the job's shepherd did not start. */
#pragma once

#include "node/confine/confine.h"

/* Call this function before the job has any process. */
void outsiders_expect(struct confinement *job);
/* Moves a process that has one thread into the job's cgroups, and onto its CPUs. */
bool outsiders_adopt(const struct confinement *job, pid_t process, struct error *err);
/* Kills the processes that are directly in the job's cgroups. Returns false if there were none. */
bool outsiders_kill(const struct confinement *job);
