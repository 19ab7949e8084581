/* This target fuzzes the expansion of patterns for output files. */
#include "fuzz.h"
#include "model/output_path.h"

FUZZ(output_paths, "logs/%x-%A_%3a.out", "/%u/%N.%n.%J.%s.%4t%%", "a\\%j")
{
    struct job job = {
        .id = 12, .array_id = 10, .task = maybe_of(2), .spec = &(struct job_spec){ .name = "x" }
    };
    assert(*output_path_expand(arena, text, "/home", &job, &(struct path_facts){ "ada", "n1" }) == '/');
}
