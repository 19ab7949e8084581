/* job_ids.h: parses and formats job ids for the commands that act on jobs. */
#pragma once

#include "model/job_filter.h"

/* Splits the words at spaces and commas, but keeps "12_[1,3]" whole. */
string_vector job_ids_split(struct arena *arena, const string_vector *words);
/* Parses an id as job_ref_parse does, but allows a step's number after it, as in "12_3.0". */
bool job_ids_parse(struct arena *arena, const char *text, struct job_ref *ref, struct error *err);
const char *job_ids_text(struct arena *arena, const struct job_ref *ref);
