/* batch.h: a batch holds the writes of one commit. Records are encoded as they are added, so a batch borrows
 * nothing and can be handed to another thread. A zeroed batch is empty. */
#pragma once

#include "model/cluster_event.h"
#include "model/entry.h"
#include "model/node.h"
#include "model/partition.h"
#include "model/run_report.h"

struct batch {
    struct arena arena;
    VECTOR(const struct statement *) writes;
    uint64_t next_id; /* The next job id. It is stored with the writes, unless the store has a higher one. */
    struct buffer scratch;
};

void batch_put_live_job(struct batch *batch, const struct job *job);
void batch_drop_live_job(struct batch *batch, uint64_t id);
void batch_add_attempt(struct batch *batch, const struct job *ended);
void batch_add_step(struct batch *batch, const struct job_step *ended);
void batch_add_series(struct batch *batch, const struct run_series *series);
/* The events need no numbers of their own. They are numbered from after *last_number, which is then
 * advanced. */
void batch_add_events(struct batch *batch, const struct event_list *list, uint64_t *last_number);
void batch_put_array(struct batch *batch, const struct array *array);
void batch_put_node(struct batch *batch, const struct node *node);
void batch_drop_node(struct batch *batch, const char *name);
void batch_replace_overrides(struct batch *batch, const struct partition_command *commands, size_t count);
void batch_put_entry(struct batch *batch, const struct entry *entry);
/* A payload is a script or an encoded context. If the store already has this hash, its data is kept. */
void batch_put_payload(struct batch *batch, struct bytes hash, struct bytes data);
void batch_put_retry_key(struct batch *batch, struct bytes key, uint32_t uid, uint64_t id, int64_t now_ms);
/* Writes `size` bytes of filler, to find out whether the disk has space. The filler stays until the next
 * probe. */
void batch_probe(struct batch *batch, uint64_t size);
void batch_free(struct batch *batch);
