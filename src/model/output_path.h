/* output_path.h: the file names of a job's streams, from patterns such as "logs/%x-%A_%3a.out". */
#pragma once

#include "model/job.h"

enum stream {
    STREAM_IN,
    STREAM_OUT,
    STREAM_ERR,
};

/* What a pattern can name besides the job itself. */
struct path_facts {
    const char *user;
    const char *node;  /* NULL leaves %N as it is, for a job that has no node yet. */
    struct maybe step; /* Unset: the batch script. */
    uint32_t node_index, rank;
};

/* Knows %% %A %a %b %J %j %N %n %s %t %u %x, each with an optional width. A backslash anywhere turns them
 * all off. A relative result is put under `folder`. */
char *output_path_expand(struct arena *arena, const char *pattern, const char *folder, const struct job *job,
                         const struct path_facts *facts);
/* The batch script's pattern for the stream, with the defaults filled in. */
const char *output_path_pattern(const struct job *job, enum stream stream);
/* Whether the pattern gives the same name to other tasks of the job's array. */
bool output_path_is_shared(const char *pattern, const struct job *job);
