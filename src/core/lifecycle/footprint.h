/* footprint.h: counting each user's live jobs, and the bytes of the controller's memory that those jobs
 * take. */
#pragma once

#include "core/lifecycle/state.h"

struct footprint;

/* Returns NULL for a user who has no live job. */
struct footprint *footprint_of_user(const struct core *core, uint32_t uid);
size_t footprint_job_count(const struct core *core, uint32_t uid);
/* Counts a job in or out. A job must be counted in before any of its pieces, and counted out after all of
 * them. */
void footprint_count_job(struct core *core, uint32_t uid, bool added);
/* Counts a piece in or out. A piece is one block of memory, such as a job's arguments or its dependency. */
void footprint_count_piece(struct footprint *footprint, size_t bytes, bool added);
/* Each of these two returns the size of a piece, and accepts NULL. */
size_t footprint_of_dependency(const struct dependency *dependency);
size_t footprint_of_indices(const char *text);
/* Fails if one more piece of this size would take the user over MaxQueuedBytesPerUser. */
bool footprint_check(const struct core *core, uint32_t uid, size_t bytes, struct error *err);
