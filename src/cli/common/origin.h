/* origin.h: records what a job was made from: the command line as a shell would read it, and the git commit.
 */
#pragma once

#include "model/job_spec.h"

/* Returns a line that a shell reads back as the command `name` with exactly these words. */
const char *origin_quote_line(struct arena *arena, const char *name, const string_vector *words);
/* Splits such a line into the name and the words. A comment ends the line. */
string_vector origin_split_line(struct arena *arena, const char *line);
/* Records the commit of the job's working folder, or failing that, of the folder where it was submitted. */
void origin_note_commit(struct arena *arena, struct job_spec *spec);
