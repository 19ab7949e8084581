/* store.h: durable state and history. Every call may wait for the disk, and one thread uses it at a time.
 *
 * ERR_DISCONNECTED from any call means that the database is away or has another leader. It is then unknown
 * whether the last commit was made, and the store is good only for closing. */
#pragma once

#include "store/batch.h"
#include "wire/requests.h"
#include "wire/step_requests.h"

struct store;

struct store_place {
    const char *url; /* Of a PostgreSQL database. If it is NULL, the store is a SQLite file. */
    const char *path;
    bool must_exist;
    bool networked; /* Shuts out other readers rather than share memory, which is unsafe on NFS and Lustre. */
};

#define AUTO_STORE CLEANUP(store_close_indirect)

/* Writes nothing. A store from a newer release is refused. */
struct store *store_open(const struct store_place *place, struct error *err);
void store_close(struct store *store); /* Accepts NULL. */
void store_close_indirect(struct store **store);
const char *store_name(const struct store *store);
/* Whether no controller had ever used it when it was opened. */
bool store_is_empty(const struct store *store);

/* Becomes the one writer, brings the layout up to this release, and gives a number that no earlier controller
 * of this store has had. ERR_BUSY while another leads. */
bool store_lead(struct store *store, uint64_t *epoch, struct error *err);
/* Turns false before another can take over for silence. Any thread may ask, and it never waits. */
bool store_still_leads(const struct store *store);

/* All of it is on the disk when this returns true, and otherwise none of it. It fails once another has led.
 */
bool store_commit(struct store *store, const struct batch *batch, struct error *err);

/* A count that moves with each statement and row, and so tells long work from work that hangs. Any thread may
 * call these two, and they never wait. */
uint64_t store_progress(const struct store *store);
/* False, with the likely cause, if something is wrong when the count has stood still for so long. */
bool store_check_wait(const struct store *store, uint32_t still_s, struct error *err);

/* Loading. Here and in lookups, a damaged record is logged, moved to the table set_aside, and passed over. */

/* Called in this order. Each record lasts only for its call. */
struct store_loader {
    void (*begin)(void *context, uint64_t next_id);
    void (*entry)(void *context, const struct entry *entry); /* By the name of the kind, and then by key. */
    void (*node)(void *context, const struct node *node);
    void (*override)(void *context, const struct partition_command *command);
    void (*array)(void *context, const struct array *array);
    void (*job)(void *context, const struct job *job);
};

bool store_load(struct store *store, const struct store_loader *loader, void *context, struct error *err);
/* The entries of one kind, or with a NULL `type`, of all. */
bool store_load_entries(struct store *store, const struct record_type *type,
                        void (*take)(void *context, const struct entry *entry), void *context,
                        struct error *err);
/* How many records are set aside. Any thread may ask, and it never waits. */
uint64_t store_damaged_count(const struct store *store);

/* Lookups. What is found is in the arena; what is not leaves the result NULL or unset, and is no error. */

bool store_read_payload(struct store *store, struct bytes hash, struct arena *arena, struct bytes *data,
                        struct error *err);
bool store_find_retry(struct store *store, struct bytes key, uint32_t uid, struct maybe *id,
                      struct error *err);
bool store_find_array(struct store *store, uint64_t id, struct arena *arena, struct array **array,
                      struct error *err);
bool store_find_last_attempt(struct store *store, uint64_t id, struct arena *arena, struct job **job,
                             struct error *err);
bool store_find_last_event(struct store *store, uint64_t *number, struct error *err); /* 0: there is none. */
/* A page of the events that are still kept, from the first whose number is above `after`. */
bool store_list_events(struct store *store, uint64_t after, struct arena *arena, struct event_list *list,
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

/* Upkeep. */

/* Far longer than a command takes to repeat a submission once it can, as the clock may jump. */
#define RETRY_KEY_LIFE_MS ((int64_t)15 * 60 * 1000)

/* A pass that removes what is too old to keep. Set the first four members, and zero the rest. */
struct purge {
    int64_t now_ms;
    struct maybe history_life_ms; /* Unset: for ever. */
    bool sweeps_payloads;         /* That reads every live job, so ask for it seldom. */
    bool keeps_retry_keys;
    size_t stage;
    uint64_t last_job;
    bool done;
};

/* Does a short slice of it. */
bool store_purge(struct store *store, struct purge *purge, struct error *err);
/* Copies one moment of `from`, which a controller may be writing, into an empty store: all of it or none. */
bool store_copy(struct store *from, struct store *to, uint64_t *row_count, struct error *err);
