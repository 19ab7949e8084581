/* store.h: durable state and history. Every call may wait for the disk, and one thread uses it at a time. */
#pragma once

#include "store/batch.h"
#include "wire/requests.h"
#include "wire/step_requests.h"

struct store;

/* Opens or makes the file and brings it up to this release. One from a newer release is refused untouched.
 * `networked` avoids shared memory, which is unsafe on NFS and Lustre, by shutting out all other readers. */
struct store *store_open(const char *path, bool networked, struct error *err);
void store_close(struct store *store); /* Accepts NULL. */
/* Gives a number that no earlier controller of this store has had. */
bool store_begin_epoch(struct store *store, uint64_t *epoch, struct error *err);

/* All of it is on the disk when this returns true, and otherwise none of it. */
bool store_commit(struct store *store, const struct batch *batch, struct error *err);

/* Called in this order. Each record lasts only for its call. */
struct store_loader {
    void (*begin)(void *context, uint64_t next_id);
    void (*entry)(void *context, const struct entry *entry); /* By the name of the kind, and then by key. */
    void (*node)(void *context, const struct node *node);
    void (*override)(void *context, const struct partition_order *order);
    void (*array)(void *context, const struct array *array);
    void (*job)(void *context, const struct job *job);
};

bool store_load(struct store *store, const struct store_loader *loader, void *context, struct error *err);
/* The entries of one kind, or with a NULL `type`, of all. */
bool store_load_entries(struct store *store, const struct record_type *type,
                        void (*take)(void *context, const struct entry *entry), void *context,
                        struct error *err);

/* Lookups. What is found is in the arena; what is not leaves the result NULL or unset, and is no error. */

bool store_read_payload(struct store *store, struct bytes hash, struct arena *arena, struct bytes *data,
                        struct error *err);
bool store_find_retry(struct store *store, struct bytes key, uint32_t uid, struct maybe *id,
                      struct error *err);
bool store_find_array(struct store *store, uint64_t id, struct arena *arena, struct array **array,
                      struct error *err);
bool store_find_last_attempt(struct store *store, uint64_t id, struct arena *arena, struct job **job,
                             struct error *err);

/* Appends a page of the ended attempts that the query admits, and moves its cursor on. The work is bounded,
 * so a page may be empty and still have *more. The query's reach plays no part. */
bool store_list_history(struct store *store, struct job_query *query, struct arena *arena, job_vector *jobs,
                        bool *more, struct error *err);
bool store_list_steps(struct store *store, const struct step_query *query, struct arena *arena,
                      struct step_page *page, struct error *err);

typedef VECTOR(struct usage_series) series_vector;

/* Appends series that add up, through usage_series_merge, to those of the attempt's ended runs. */
bool store_read_series(struct store *store, uint64_t job, uint32_t attempt, struct arena *arena,
                       series_vector *series, struct error *err);
