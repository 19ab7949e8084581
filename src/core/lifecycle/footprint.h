/* footprint.h: counting each user's live jobs, and the bytes of what the user wrote into them. */
#pragma once

#include "core/lifecycle/state.h"

struct footprint;

/* NULL for a user who has no live job. */
struct footprint *footprint_of_user(const struct core *core, uint32_t uid);
size_t footprint_job_count(const struct core *core, uint32_t uid);
/* A job is counted before any of its pieces, and after them when it goes. */
void footprint_count_job(struct core *core, uint32_t uid, bool added);
/* A piece is one allocation, such as a job's arguments or its dependency. */
void footprint_count_piece(struct footprint *footprint, size_t bytes, bool added);
size_t footprint_of_dependency(const struct dependency *dependency); /* Accepts NULL. */
size_t footprint_of_indices(const char *text);                       /* Accepts NULL. */
/* Whether the user has room for one more piece. */
bool footprint_check(const struct core *core, uint32_t uid, size_t bytes, struct error *err);
