/* job_ids.h: lists of job ids, as the commands that act on jobs take them. */
#pragma once

#include "model/job_filter.h"

/* Splits the words at spaces and commas, but keeps "12_[1,3]" whole. */
string_vector job_ids_split(struct arena *arena, const string_vector *words);
/* As job_ref_parse, but a step's number may follow: "12_3.0". */
bool job_ids_parse(struct arena *arena, const char *text, struct job_ref *ref, struct error *err);
const char *job_ids_text(struct arena *arena, const struct job_ref *ref);
