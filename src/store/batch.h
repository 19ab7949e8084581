/* batch.h: the writes of one commit. Records are encoded as they are added, so a batch borrows nothing and
 * can be handed to another thread. A zeroed batch is empty. */
#pragma once

#include "model/entry.h"
#include "model/job.h"
#include "model/node.h"
#include "model/partition.h"
#include "model/run_report.h"

enum write_kind {
    WRITE_LIVE_JOB,
    WRITE_JOB_GONE,
    WRITE_ATTEMPT,
    WRITE_STEP,
    WRITE_SERIES,
    WRITE_ARRAY,
    WRITE_NODE,
    WRITE_NODE_GONE,
    WRITE_OVERRIDES_GONE,
    WRITE_OVERRIDE,
    WRITE_ENTRY,
    WRITE_ENTRY_GONE,
    WRITE_PAYLOAD,
    WRITE_RETRY_KEY,
    WRITE_RETRY_KEYS_EXPIRED,
    WRITE_NEXT_ID,
    WRITE_PROBE,
};

#define WRITE_KIND_COUNT (WRITE_PROBE + 1)

/* The numbers and blobs are the statement's parameters; see statements.c. */
struct write {
    enum write_kind kind;
    struct maybe numbers[6];
    struct bytes blobs[3];
};

struct batch {
    struct arena arena;
    VECTOR(struct write) writes;
};

void batch_put_live_job(struct batch *batch, const struct job *job);
void batch_drop_live_job(struct batch *batch, uint64_t id);
void batch_add_attempt(struct batch *batch, const struct job *ended);
void batch_add_step(struct batch *batch, const struct job_step *ended);
void batch_add_series(struct batch *batch, const struct run_series *series);
void batch_put_array(struct batch *batch, const struct array *array);
void batch_put_node(struct batch *batch, const struct node *node);
void batch_drop_node(struct batch *batch, const char *name);
void batch_replace_overrides(struct batch *batch, const struct partition_order *orders, size_t count);
void batch_put_entry(struct batch *batch, const struct entry *entry);
/* A script or an encoded context. One that is there already is kept. */
void batch_put_payload(struct batch *batch, struct bytes hash, struct bytes data);
/* Also forgets the keys that no client could still repeat. */
void batch_put_retry_key(struct batch *batch, struct bytes key, uint32_t uid, uint64_t id, int64_t now_ms);
void batch_set_next_id(struct batch *batch, uint64_t id);
/* Takes up this much room until the next probe, to find out whether there is any. */
void batch_probe(struct batch *batch, uint64_t size);
void batch_free(struct batch *batch);
