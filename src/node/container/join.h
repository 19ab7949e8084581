/* join.h: moves the process that is about to become a script or a task into a running container. */
#pragma once

#include "base/buffer.h"
#include "model/container_spec.h"
#include "model/variables.h"

#include <sys/types.h>

/* Joins the holder's namespaces, changes to the container's working folder, and merges the image's variables
 * into `environment`. Call this function as the job's owner. */
bool container_join(pid_t holder, const struct container_spec *spec, struct variables *environment,
                    struct error *err);
/* Merges the holder's variables, each of which ends in a NUL, into those of the job. */
void container_merge_variables(const struct container_spec *spec, struct bytes holder_variables,
                               struct variables *environment);
