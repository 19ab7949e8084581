/* output_file.h: emptying the file that a job or a step writes to. */
#pragma once

#include "model/job.h"

/* Call it as the job's owner, on a file that was just opened for appending, before anything is written.
 * `pattern` is what named the file. One that the tasks of an array share is emptied only by the first of them
 * to open it, on whichever node. False, with errno set, if it cannot be emptied. */
bool output_file_prepare(int fd, const char *pattern, const struct job *job, bool truncates);
