/* output_path.h: makes the file names of a job's streams from patterns such as "logs/%x-%A_%3a.out". */
#pragma once

#include "model/job.h"

enum stream {
    STREAM_IN,
    STREAM_OUT,
    STREAM_ERR,
};

/* What a pattern can refer to besides the job itself. */
struct path_facts {
    const char *user;
    const char *node;  /* NULL leaves %N as it is, for a job that has no node yet. */
    struct maybe step; /* Unset for the batch script. */
    uint32_t node_index, rank;
};

/* Expands %% %A %a %b %J %j %N %n %s %t %u and %x, each of which may have a width. A backslash anywhere in
 * the pattern turns all expansion off. A relative result is put under `folder`. */
char *output_path_expand(struct arena *arena, const char *pattern, const char *folder, const struct job *job,
                         const struct path_facts *facts);
/* Returns the batch script's pattern for the stream, with the defaults filled in. */
const char *output_path_pattern(const struct job *job, enum stream stream);
/* Returns whether the pattern gives the same name to other tasks of the job's array. */
bool output_path_is_shared(const char *pattern, const struct job *job);
/* Returns whether the pattern gives another name to a later submission of the same script. */
bool output_path_names_job(const char *pattern, const struct job *job);
/* Returns whether the script's output has a file apart from its errors, which this attempt alone wrote. */
bool output_path_has_own_output(const struct job *job);
