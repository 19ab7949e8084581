/* folder.h: the files that a job's containers have on a node.
 *
 * The job has one folder for them, which belongs to its owner. The folder holds the images that the job has
 * fetched, and a subfolder for each container. Its name cannot be guessed, so the job's shepherds share the
 * name through a link in the spool. A job without containers has neither the folder nor the link. */
#pragma once

#include "node/common/spool.h"
#include "node/container/runtime.h"

/* Returns the folder of the job that has this spool record, or NULL if the job has none. */
const char *container_folder_find(struct arena *arena, const struct spool *spool, const char *record_name);
/* As container_folder_find, but first chooses a name below `base` if the job has none. `base` may be NULL. */
const char *container_folder_choose(struct arena *arena, const struct spool *spool, const char *record_name,
                                    const char *base, struct error *err);
void container_folder_forget(const struct spool *spool, const char *record_name);

/* Call the remaining functions as the job's owner. */

/* Returns a plan with only the `folder` and `name` of the container that has this subfolder. */
struct container_plan container_folder_plan(struct arena *arena, const char *job_folder,
                                            const char *subfolder);
/* Makes the plan's folder, and the job's folder around it. */
bool container_folder_make(const struct container_plan *plan, struct error *err);
/* Records the plan's runtime and environment, so that any later process can reuse or remove the container. */
bool container_folder_record(const struct container_plan *plan, struct error *err);
/* Fills in the plan's runtime, environment and spec from that record. Returns false if there is none. */
bool container_folder_recall(struct container_plan *plan);
/* Removes one container, both from its runtime and from the disk. */
void container_folder_remove(struct container_plan plan);
/* Removes all of a job's containers and images. */
void container_folder_remove_all(const char *job_folder);
