/* tables.h: the lowest layer of the lifecycle. It finds live jobs and arrays, and notes what must be stored,
 * sent or reviewed. It calls no other file in this folder. */
#pragma once

#include "core/lifecycle/state.h"

/* Starts an event by setting the core's time. An event that may affect pending jobs ends with
 * pending_settle. */
void tables_begin_event(struct core *core, int64_t now_ms);
/* Adds an effect to the changes. */
void tables_emit(struct core *core, struct effect effect);
/* Adds a copy of `record` to the changes, as an entry to store. A NULL `record` deletes the stored entry. */
void tables_save_entry(struct core *core, const struct record_type *type, const char *key,
                       const void *record);
/* Returns the index of the first slot whose id is at least `id`. */
size_t tables_seek_job(const struct core *core, uint64_t id);
struct live_job *tables_find_job(const struct core *core, uint64_t id);
/* Marks the job to be stored with the next changes. tables_touch_array does the same for an array. */
void tables_touch_job(struct core *core, struct live_job *job);
/* Sets or clears the job's one timer. When the timer fires, a pending job is reviewed, and a running job is
 * checked for mail about its time limit. */
void tables_set_timer(struct core *core, struct live_job *job, struct maybe when_ms);
/* Returns how many tasks a block stands for, or 1 for any other job. */
uint32_t tables_task_count(const struct live_job *job);
/* Marks a pending job to be reviewed by pending_settle, before the event ends. */
void tables_review_soon(struct core *core, struct live_job *job);
struct live_array *tables_find_array(const struct core *core, uint64_t id);
void tables_touch_array(struct core *core, struct live_array *array);
/* Marks the array to be stored because tasks have split or ended, which may need less than its whole record.
 */
void tables_touch_array_tasks(struct core *core, struct live_array *array);
/* Adds a member to its array's blocks or singles, or removes it. */
void tables_index_member(struct live_job *member, bool added);
/* Returns whether events have left work that core_advance must do before any job starts. */
bool tables_has_arrears(const struct core *core);
/* Returns the task indices of an array's member, whether it is a single task or a block. The caller frees
 * them. */
struct ranges tables_tasks_of(const struct live_job *job);
/* Returns whether the array is running as many tasks as its throttle allows. */
bool tables_is_throttled(const struct live_array *array);
