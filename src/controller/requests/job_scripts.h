/* job_scripts.h: runs the PrologSlurmctld and the EpilogSlurmctld, on threads of their own.
 *
 * The store records that a job awaits its prolog, so the next controller runs a prolog that was cut short. */
#pragma once

#include "controller/loop/state.h"

void job_scripts_open(struct controller *controller);
/* Kills the prologs, and waits for the epilogs. */
void job_scripts_close(struct controller *controller);
void job_scripts_on_new_core(struct controller *controller);
/* Call the first when changes are taken from the core, and the second once they are stored. */
void job_scripts_on_collected(struct controller *controller, const struct changes *changes);
void job_scripts_on_durable(struct controller *controller, const struct changes *changes);
