#include "node/shepherd/step_ends.h"

void step_ends_add(struct step_ends *ends, const struct run_progress *end)
{
    size_t slot = 0;
    while (slot < ends->slots.count && ends->slots.items[slot])
        slot++;
    if (slot == ends->slots.count)
        vector_push(&ends->slots, NULL);
    ends->slots.items[slot] = record_clone(&run_progress_type, end);
    /* If the disk is full, the copy in memory serves for as long as the job lasts. */
    spool_write_step_end(SHEPHERD_RECORD_FD, slot, end, &(struct error){ 0 });
    polled_link_send(ends->agent, MSG_RUN_PROGRESS, end);
}

void step_ends_repeat(const struct step_ends *ends)
{
    vector_each (end, &ends->slots) {
        if (*end)
            polled_link_send(ends->agent, MSG_RUN_PROGRESS, *end);
    }
}

void step_ends_forget(struct step_ends *ends, struct run_id step)
{
    vector_each (end, &ends->slots) {
        const struct run_id *kept = *end ? &(*end)->exit->run : NULL;
        if (!kept || kept->job != step.job || kept->attempt != step.attempt ||
            kept->step.value != step.step.value)
            continue;
        spool_write_step_end(SHEPHERD_RECORD_FD, (size_t)(end - ends->slots.items),
                             &(struct run_progress){ 0 }, &(struct error){ 0 });
        free(*end);
        *end = NULL;
    }
}

void step_ends_free(struct step_ends *ends)
{
    vector_each (end, &ends->slots)
        free(*end);
    vector_free(&ends->slots);
}
