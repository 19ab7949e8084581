/* tables.h: the functions of tables.c. */
#pragma once

#include "core/lifecycle/state.h"

/* Starts an event, and ends it by settling what it set off. */
void tables_begin_event(struct core *core, int64_t now_ms);
void tables_emit(struct core *core, struct effect effect);
/* Has a copy stored with the next changes. A NULL `record` removes the entry. */
void tables_save_entry(struct core *core, const struct record_type *type, const char *key,
                       const void *record);
/* The index of the first slot whose id is at least `id`. */
size_t tables_seek_job(const struct core *core, uint64_t id);
struct live_job *tables_find_job(const struct core *core, uint64_t id);
/* Marks the job to be stored. */
void tables_touch_job(struct core *core, struct live_job *job);
void tables_set_timer(struct core *core, struct live_job *job, struct maybe when_ms);
uint32_t tables_task_count(const struct live_job *job);
/* Has the job looked at again before the event ends. */
void tables_review_soon(struct core *core, struct live_job *job);
struct live_array *tables_find_array(const struct core *core, uint64_t id);
void tables_touch_array(struct core *core, struct live_array *array);
/* The tasks of a member, whether it is one or a block. The caller frees them. */
struct ranges tables_tasks_of(const struct live_job *job);
bool tables_is_throttled(const struct live_array *array);
