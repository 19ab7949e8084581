#include "store/batch.h"

#include "wire/entries.h"

#include <string.h>

/* Clients give up after a minute, but the clock may jump. */
enum {
    RETRY_KEY_LIFE_MS = 15 * 60 * 1000
};

static struct bytes keep(struct batch *batch, struct bytes bytes)
{
    return (struct bytes){ arena_copy(&batch->arena, bytes.size ? bytes.data : "", bytes.size), bytes.size };
}

static struct bytes keep_text(struct batch *batch, const char *text)
{
    return keep(batch, (struct bytes){ text, strlen(text) });
}

static struct bytes encode(struct batch *batch, const struct codec *codec, const void *record)
{
    AUTO_BUFFER struct buffer encoded = { 0 };
    codec_encode(codec, record, &encoded);
    return keep(batch, buffer_bytes(&encoded));
}

static void add(struct batch *batch, struct write write)
{
    arena_push(&batch->arena, &batch->writes, write);
}

void batch_put_live_job(struct batch *batch, const struct job *job)
{
    add(batch, (struct write){ WRITE_LIVE_JOB, { maybe_of(job->id) }, { encode(batch, &job_codec, job) } });
}

void batch_drop_live_job(struct batch *batch, uint64_t id)
{
    add(batch, (struct write){ WRITE_JOB_GONE, .numbers = { maybe_of(id) } });
}

void batch_add_attempt(struct batch *batch, const struct job *ended)
{
    struct maybe array_id = { ended->array_id != 0, (int64_t)ended->array_id };
    add(batch, (struct write){ WRITE_ATTEMPT,
                               { maybe_of(ended->id), array_id, ended->task, maybe_of(ended->spec->uid),
                                 maybe_of(ended->state), ended->end_ms },
                               { encode(batch, &job_codec, ended) } });
}

void batch_add_step(struct batch *batch, const struct job_step *ended)
{
    add(batch,
        (struct write){ WRITE_STEP, { maybe_of(ended->job) }, { encode(batch, &job_step_codec, ended) } });
}

void batch_add_series(struct batch *batch, const struct run_series *series)
{
    add(batch, (struct write){ WRITE_SERIES,
                               { maybe_of(series->run.job), maybe_of(series->run.attempt) },
                               { encode(batch, &usage_series_codec, series->series) } });
}

void batch_put_array(struct batch *batch, const struct array *array)
{
    add(batch, (struct write){ WRITE_ARRAY,
                               { maybe_of(array->id), maybe_of(array->ended) },
                               { encode(batch, &array_codec, array) } });
}

void batch_put_node(struct batch *batch, const struct node *node)
{
    add(batch, (struct write){ WRITE_NODE,
                               .blobs = { keep_text(batch, node->name), encode(batch, &node_codec, node) } });
}

void batch_drop_node(struct batch *batch, const char *name)
{
    add(batch, (struct write){ WRITE_NODE_GONE, .blobs = { keep_text(batch, name) } });
}

void batch_replace_overrides(struct batch *batch, const struct partition_order *orders, size_t count)
{
    add(batch, (struct write){ .kind = WRITE_OVERRIDES_GONE });
    for (size_t i = 0; i < count; i++)
        add(batch,
            (struct write){ WRITE_OVERRIDE, .blobs = { encode(batch, &partition_order_codec, &orders[i]) } });
}

void batch_put_entry(struct batch *batch, const struct entry *entry)
{
    const struct entry_kind *kind = entry_kind_of(entry->type);
    struct write write = { entry->record ? WRITE_ENTRY : WRITE_ENTRY_GONE,
                           .blobs = { keep_text(batch, kind->name), keep_text(batch, entry->key) } };
    if (entry->record)
        write.blobs[2] = encode(batch, &kind->codec, entry->record);
    add(batch, write);
}

void batch_put_payload(struct batch *batch, struct bytes hash, struct bytes data)
{
    add(batch, (struct write){ WRITE_PAYLOAD, .blobs = { keep(batch, hash), keep(batch, data) } });
}

void batch_put_retry_key(struct batch *batch, struct bytes key, uint32_t uid, uint64_t id, int64_t now_ms)
{
    add(batch, (struct write){ WRITE_RETRY_KEY,
                               { maybe_of(id), maybe_of(uid), maybe_of(now_ms) },
                               { keep(batch, key) } });
    add(batch,
        (struct write){ WRITE_RETRY_KEYS_EXPIRED, .numbers = { maybe_of(now_ms - RETRY_KEY_LIFE_MS) } });
}

void batch_set_next_id(struct batch *batch, uint64_t id)
{
    add(batch, (struct write){ WRITE_NEXT_ID, .numbers = { maybe_of(id) } });
}

void batch_probe(struct batch *batch, uint64_t size)
{
    add(batch, (struct write){ WRITE_PROBE, .numbers = { maybe_of(size) } });
}

void batch_free(struct batch *batch)
{
    arena_free(&batch->arena);
    *batch = (struct batch){ 0 };
}
