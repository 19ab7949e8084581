/* output_file.h: emptying the file that a job or a step writes to. */
#pragma once

#include "model/job.h"

/* Empties the file if `truncates` asks for that. Call this as the job's owner, on a file that was just opened
 * for appending, before anything is written. `pattern` is the pattern from which the file's name was made. A
 * file that the tasks of an array share is emptied only by the first array task to open it, on whichever
 * node. Returns false, with errno set, if the file cannot be emptied. */
bool output_file_prepare(int fd, const char *pattern, const struct job *job, bool truncates);
