/* watch_list.h: the jobs that a session has submitted or waited for, and which of them have ended. No I/O,
 * and no locking. A zeroed watch list is empty. */
#pragma once

#include "base/list.h"
#include "base/map.h"
#include "drmaa/ending.h"
#include "drmaa/job_key.h"
#include "model/cluster_event.h"

enum watch_stage {
    WATCH_ABSENT, /* The cluster has no such job. */
    WATCH_UNFINISHED,
    WATCH_ENDED,
    WATCH_REAPED, /* The job's end has been reported or disposed of. */
};

/* An entry stays at its address for as long as the watch list exists. */
struct watched {
    struct job_key key;
    const char *name; /* The id as the caller knows it, or NULL if the caller has never named the job. */
    struct list_link link;
    struct ending *ending; /* This is set only in WATCH_ENDED. */
    uint64_t live_in;      /* The number of the last listing in which the job was live. */
    enum watch_stage stage;
    int final_state; /* The ending's `state`, which outlasts the ending. */
    bool is_own;     /* This session submitted the job. */
    bool is_known;   /* The job is known to have existed. */
    bool is_listed;  /* The cluster has listed the job since it was last taken for a check. */
};

typedef VECTOR(struct watched *) watched_vector;

struct watch_list {
    struct arena arena;
    struct map by_key, arrays;
    struct list unfinished;
    struct list ended; /* The session's own jobs that have yet to be reaped, in the order of their ends. */
    size_t own_unfinished;
    uint64_t listings;
    /* These jobs may have ended without an event's being seen, so the cluster must be asked about them. */
    job_key_vector unchecked;
};

void watch_list_free(struct watch_list *list);
struct watched *watch_list_find(const struct watch_list *list, struct job_key key);
/* Returns the job's entry. A job that is new to the list is unfinished and unchecked. */
struct watched *watch_list_add(struct watch_list *list, struct job_key key, const char *name, bool is_own);
/* Returns the session's own jobs that have not been reaped. */
watched_vector watch_list_own(const struct watch_list *list, struct arena *arena);
/* The caller frees the ending that this returns. */
struct ending *watch_list_reap(struct watch_list *list, struct watched *job);

/* Appends a reference to the event's job, if the event may mean that a watched job has ended. Only a listing
 * can tell, because the job may have been requeued. */
void watch_list_note_event(const struct watch_list *list, const struct cluster_event *event,
                           struct arena *arena, job_ref_vector *refs);
/* Notes the jobs from all the pages of one listing, and sorts them by id and attempt. If some task of an
 * array is watched, the other listed tasks are added. Finding one ended task by its index takes the
 * controller about as long as listing them all, so another session's array is listed once and then followed.
 */
void watch_list_note_listing(struct watch_list *list, job_vector *jobs);

void watch_list_uncheck_all(struct watch_list *list);
/* Begins a check, and returns the jobs and arrays to list. The caller then calls watch_list_end_check. */
job_key_vector watch_list_begin_check(struct watch_list *list, struct arena *arena);
/* Gives up on each of these jobs that the cluster has not listed. */
void watch_list_end_check(struct watch_list *list, const job_key_vector *keys);
