/* store.h: the controller's durable state and history. Unless its comment says otherwise, a call may wait for
 * the disk, and only one thread may use the store at a time.
 *
 * ERR_DISCONNECTED from any call means that the database is away or has another leader. It is then unknown
 * whether the last commit was made, and the store can only be closed. */
#pragma once

#include "store/batch.h"
#include "wire/requests.h"
#include "wire/step_requests.h"

struct store;

struct store_place {
    /* The URL of a PostgreSQL database. If it is NULL, the store is the SQLite file at `path`. */
    const char *url;
    const char *path;
    bool must_exist;
    /* The file is on a network file system. SQLite then locks out other readers, since sharing memory with
     * them is unsafe on NFS and Lustre. */
    bool networked;
};

#define AUTO_STORE CLEANUP(store_close_indirect)

/* Opening writes nothing. A store from a newer release is refused. */
struct store *store_open(const struct store_place *place, struct error *err);
void store_close(struct store *store); /* Accepts NULL. */
void store_close_indirect(struct store **store);
const char *store_name(const struct store *store);
/* Whether no controller had ever used the store when it was opened. */
bool store_is_empty(const struct store *store);

/* Makes this process the only writer, and upgrades the layout to this release's. *epoch gets a number that no
 * earlier controller of this store has had. Fails with ERR_BUSY while another controller may be leading. */
bool store_lead(struct store *store, uint64_t *epoch, struct error *err);
/* Reads the epoch of whichever controller led last. */
bool store_find_epoch(struct store *store, uint64_t *epoch, struct error *err);
/* The result turns false before another controller can take over because of this one's silence. Any thread
 * may call this, and it never waits. */
bool store_still_leads(const struct store *store);

/* If this returns true, the whole batch is on the disk. Otherwise none of the batch is. Every commit fails
 * once another controller has taken the lead. */
bool store_commit(struct store *store, const struct batch *batch, struct error *err);

/* Returns a count that grows with each statement and each row, and so tells long work from work that hangs.
 * Any thread may call this function and the next, and they never wait. */
uint64_t store_progress(const struct store *store);
/* Returns false, with the likely cause, if the count standing still for `still_s` means that the store
 * hangs. */
bool store_check_wait(const struct store *store, uint32_t still_s, struct error *err);

/* The next functions load the state. They and the lookups below log a damaged record, move it to the table
 * set_aside, and skip it. */

/* The callbacks are called in this order. Each record is valid only during its call. */
struct store_loader {
    void (*begin)(void *context, uint64_t next_id);
    /* Entries come sorted by the name of their kind, and then by key. */
    void (*entry)(void *context, const struct entry *entry);
    void (*node)(void *context, const struct node *node);
    void (*override)(void *context, const struct partition_command *command);
    void (*array)(void *context, const struct array *array);
    void (*job)(void *context, const struct job *job);
};

bool store_load(struct store *store, const struct store_loader *loader, void *context, struct error *err);
/* Loads the entries of one kind, or of all kinds if `type` is NULL. */
bool store_load_entries(struct store *store, const struct record_type *type,
                        void (*take)(void *context, const struct entry *entry), void *context,
                        struct error *err);
/* Returns how many records have been set aside. Any thread may call this, and it never waits. */
uint64_t store_damaged_count(const struct store *store);
/* Also covers the damaged records that were skipped, but could not be moved. */
bool store_has_had_damage(const struct store *store);

/* The next functions are lookups. A result is allocated in the arena. Finding nothing is not an error, and
 * leaves the result NULL or unset. */

bool store_read_payload(struct store *store, struct bytes hash, struct arena *arena, struct bytes *data,
                        struct error *err);
bool store_find_retry(struct store *store, struct bytes key, uint32_t uid, struct maybe *id,
                      struct error *err);
bool store_find_array(struct store *store, uint64_t id, struct arena *arena, struct array **array,
                      struct error *err);
bool store_find_last_attempt(struct store *store, uint64_t id, struct arena *arena, struct job **job,
                             struct error *err);
/* *number is 0 if there is no event. */
bool store_find_last_event(struct store *store, uint64_t *number, struct error *err);
/* Lists a page of the events that are still kept, starting with the first whose number is above `after`. */
bool store_list_events(struct store *store, uint64_t after, struct arena *arena, struct event_list *list,
                       struct error *err);

/* Appends a page of the ended attempts that match the query, and advances the query's cursor. The work for
 * one page is bounded, so a page may be empty although *more is true. The query's `reach` is ignored. */
bool store_list_history(struct store *store, struct job_query *query, struct arena *arena, job_vector *jobs,
                        bool *more, struct error *err);
bool store_list_steps(struct store *store, const struct step_query *query, struct arena *arena,
                      struct step_page *page, struct error *err);

typedef VECTOR(struct usage_series) series_vector;

/* Appends series which, when merged by usage_series_merge, give the total of the attempt's ended runs. */
bool store_read_series(struct store *store, uint64_t job, uint32_t attempt, struct arena *arena,
                       series_vector *series, struct error *err);

/* The rest of this header is for maintenance. */

/* Retry keys are kept far longer than a command takes to repeat a submission, since the clock may jump. */
#define RETRY_KEY_LIFE_MS ((int64_t)15 * 60 * 1000)

/* A purge is one pass that removes whatever is too old to keep. Set its first four members, and zero the
 * rest. */
struct purge {
    int64_t now_ms;
    struct maybe history_life_ms; /* If this is unset, history is kept for ever. */
    bool sweeps_payloads;         /* Sweeping payloads reads every live job, so ask for it seldom. */
    bool keeps_retry_keys;
    size_t stage;
    uint64_t last_job;
    bool done;
};

/* Does a short slice of the purge. Call it again until `done` is set. */
bool store_purge(struct store *store, struct purge *purge, struct error *err);
/* Copies a consistent snapshot of `from`, which a controller may be writing, into an empty store. Either
 * everything is copied or nothing is. */
bool store_copy(struct store *from, struct store *to, uint64_t *row_count, struct error *err);
