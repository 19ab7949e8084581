#include "store/database.h"

#include "os/clock.h"
#include "wire/entries.h"

#include <string.h>

#define OR_REPLACE(key) " ON CONFLICT (" key ") DO UPDATE SET record = excluded.record"

enum {
    EVENTS_PER_ROW = 256
};

static struct bytes keep(struct batch *batch, struct bytes bytes)
{
    return (struct bytes){ arena_copy(&batch->arena, bytes.size ? bytes.data : "", bytes.size), bytes.size };
}

static struct bytes keep_text(struct batch *batch, const char *text)
{
    return keep(batch, (struct bytes){ text, strlen(text) });
}

struct bytes batch_encode(struct batch *batch, const struct codec *codec, const void *record)
{
    buffer_resize(&batch->scratch, 0);
    codec_encode(codec, record, &batch->scratch);
    return seal(buffer_bytes(&batch->scratch), &batch->arena);
}

/* The statement's text, and the bytes of its arguments, must last as long as the batch. */
void batch_add(struct batch *batch, const struct statement *statement)
{
    struct statement *kept = arena_copy(&batch->arena, statement, sizeof *statement);
    if (statement->argument_count)
        kept->arguments =
            arena_copy(&batch->arena, statement->arguments, statement->argument_count * sizeof(struct cell));
    arena_push(&batch->arena, &batch->writes, kept);
}

void batch_put_live_job(struct batch *batch, const struct job *job)
{
    batch_add(batch, STATEMENT("INSERT INTO live_jobs VALUES (?1, ?2)" OR_REPLACE("id"), NUMBER(job->id),
                               BYTES(batch_encode(batch, &job_codec, job))));
}

void batch_drop_live_job(struct batch *batch, uint64_t id)
{
    batch_add(batch, STATEMENT("DELETE FROM live_jobs WHERE id = ?1", NUMBER(id)));
}

void batch_mark_payloads(struct batch *batch, const struct job_spec *spec, int64_t used_ms)
{
    batch_add(batch,
              STATEMENT("UPDATE payloads SET used_ms = ?1 WHERE hash IN (?2, ?3) AND used_ms + 0 < ?4",
                        NUMBER(used_ms), BYTES(keep(batch, spec->script_hash)),
                        BYTES(keep(batch, spec->context_hash)), NUMBER(used_ms - PAYLOAD_MARK_SLACK_MS)));
}

void batch_add_attempt(struct batch *batch, const struct job *ended)
{
    /* The column also finds the parts of a heterogeneous job by the id of the first. */
    struct maybe array_id = { ended->array_id || ended->het_size, (int64_t)job_submitted_id(ended) };
    int64_t end_ms = ended->end_ms.value;
    batch_add(batch, STATEMENT("INSERT INTO history VALUES (" NEXT_POSITION(
                                   "history") ", ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)",
                               NUMBER(ended->id), MAYBE(array_id), MAYBE(ended->task),
                               NUMBER(ended->spec->uid), NUMBER(ended->state), NUMBER(end_ms),
                               NUMBER(ended->submit_ms), BYTES(batch_encode(batch, &job_codec, ended))));
    if (ended->attempt > 1 || end_ms - ended->submit_ms > PAYLOAD_MARK_SLACK_MS)
        batch_mark_payloads(batch, ended->spec, end_ms);
}

void batch_add_step(struct batch *batch, const struct job_step *ended)
{
    batch_add(batch, STATEMENT("INSERT INTO steps VALUES (" NEXT_POSITION("steps") ", ?1, ?2, ?3)",
                               NUMBER(ended->job), NUMBER(ended->end_ms.value),
                               BYTES(batch_encode(batch, &job_step_codec, ended))));
}

void batch_add_series(struct batch *batch, const struct run_series *series)
{
    batch_add(batch, STATEMENT("INSERT INTO series VALUES (" NEXT_POSITION("series") ", ?1, ?2, ?3, ?4)",
                               NUMBER(series->run.job), NUMBER(series->run.attempt), NUMBER(clock_wall_ms()),
                               BYTES(batch_encode(batch, &usage_series_codec, series->series))));
}

void batch_add_events(struct batch *batch, const struct event_list *list, uint64_t *last_number)
{
    for (size_t first = 0; first < list->events.count; first += EVENTS_PER_ROW) {
        struct event_list row = { { list->events.items + first,
                                    MIN(list->events.count - first, EVENTS_PER_ROW) } };
        *last_number += row.events.count;
        batch_add(batch, STATEMENT("INSERT INTO events VALUES (?1, ?2, ?3)", NUMBER(*last_number),
                                   NUMBER(row.events.items[0].at_ms),
                                   BYTES(batch_encode(batch, &event_list_codec, &row))));
    }
}

void batch_put_array(struct batch *batch, const struct array *array)
{
    struct maybe end_ms = { array->ended, clock_wall_ms() };
    batch_add(
        batch,
        STATEMENT("INSERT INTO arrays VALUES (?1, ?2, ?3)" OR_REPLACE("id") ", end_ms = excluded.end_ms",
                  NUMBER(array->id), MAYBE(end_ms), BYTES(batch_encode(batch, &array_codec, array))));
}

void batch_put_node(struct batch *batch, const struct node *node)
{
    batch_add(batch,
              STATEMENT("INSERT INTO nodes VALUES (?1, ?2)" OR_REPLACE("name"),
                        BYTES(keep_text(batch, node->name)), BYTES(batch_encode(batch, &node_codec, node))));
}

void batch_drop_node(struct batch *batch, const char *name)
{
    batch_add(batch, STATEMENT("DELETE FROM nodes WHERE name = ?1", BYTES(keep_text(batch, name))));
}

void batch_replace_overrides(struct batch *batch, const struct partition_command *commands, size_t count)
{
    batch_add(batch, PLAIN_STATEMENT("DELETE FROM partition_overrides"));
    for (size_t i = 0; i < count; i++)
        batch_add(batch, STATEMENT("INSERT INTO partition_overrides VALUES (?1, ?2)", NUMBER(i),
                                   BYTES(batch_encode(batch, &partition_command_codec, &commands[i]))));
}

void batch_put_entry(struct batch *batch, const struct entry *entry)
{
    const struct entry_kind *kind = entry_kind_of(entry->type);
    struct bytes name = keep_text(batch, kind->name), key = keep_text(batch, entry->key);
    if (entry->record)
        batch_add(batch,
                  STATEMENT("INSERT INTO entries VALUES (?1, ?2, ?3)" OR_REPLACE("kind, key"), BYTES(name),
                            BYTES(key), BYTES(batch_encode(batch, &kind->codec, entry->record))));
    else
        batch_add(batch,
                  STATEMENT("DELETE FROM entries WHERE kind = ?1 AND key = ?2", BYTES(name), BYTES(key)));
}

void batch_put_payload(struct batch *batch, struct bytes hash, struct bytes data)
{
    int64_t now_ms = clock_wall_ms();
    batch_add(batch, STATEMENT("INSERT INTO payloads VALUES (?1, ?2, ?3) ON CONFLICT (hash)"
                               " DO UPDATE SET used_ms = ?2 WHERE payloads.used_ms < ?4",
                               BYTES(keep(batch, hash)), NUMBER(now_ms), BYTES(seal(data, &batch->arena)),
                               NUMBER(now_ms - PAYLOAD_MARK_SLACK_MS)));
}

void batch_put_retry_key(struct batch *batch, struct bytes key, uint32_t uid, uint64_t id, int64_t now_ms)
{
    batch_add(batch, STATEMENT("INSERT INTO retry_keys VALUES (?1, ?2, ?3, ?4)", NUMBER(id), NUMBER(uid),
                               NUMBER(now_ms), BYTES(keep(batch, key))));
}

void batch_probe(struct batch *batch, uint64_t size)
{
    struct bytes filler = { arena_alloc(&batch->arena, size + 1), size };
    batch_add(batch, PLAIN_STATEMENT("DELETE FROM probe"));
    batch_add(batch, STATEMENT("INSERT INTO probe VALUES (?1)", BYTES(filler)));
}

void batch_free(struct batch *batch)
{
    arena_free(&batch->arena);
    buffer_free(&batch->scratch);
    *batch = (struct batch){ 0 };
}
