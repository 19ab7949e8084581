#include "controller/loop/audit_trail.h"

#include "base/text.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/store_health.h"
#include "os/clock.h"
#include "store/audit.h"

#include <string.h>

enum {
    MAX_TEXT_BYTES = 600,
    MAX_HELD = 1000,
};

struct audit_trail {
    struct map drafts; /* The keys are the peers' ids. */
    struct arena held_arena;
    audit_record_vector held;
};

static void free_draft(void *draft)
{
    arena_free(&((struct audit_draft *)draft)->arena);
    free(draft);
}

void audit_trail_open(struct controller *controller)
{
    controller->audit_trail = xcalloc(1, sizeof *controller->audit_trail);
}

void audit_trail_close(struct controller *controller)
{
    audit_trail_forget_held(controller);
    map_free(&controller->audit_trail->drafts, free_draft);
    free(controller->audit_trail);
}

void audit_trail_forget_held(struct controller *controller)
{
    struct audit_trail *trail = controller->audit_trail;
    arena_free(&trail->held_arena);
    *trail = (struct audit_trail){ trail->drafts };
}

static void replace_draft(const struct peer *peer, struct audit_draft *draft)
{
    struct map *drafts = &peer->controller->audit_trail->drafts;
    struct audit_draft *earlier = map_get_id(drafts, peer->id);
    if (earlier)
        free_draft(earlier);
    map_put_id(drafts, peer->id, draft);
}

struct audit_draft *audit_trail_begin_request(const struct peer *peer)
{
    struct audit_draft *draft = xcalloc(1, sizeof *draft);
    replace_draft(peer, draft);
    return draft;
}

void audit_trail_forget_peer(struct peer *peer)
{
    replace_draft(peer, NULL);
}

/* The cut is never inside a character of UTF-8. */
static const char *bounded(struct arena *arena, const char *text)
{
    if (!text || strnlen(text, MAX_TEXT_BYTES + 1) <= MAX_TEXT_BYTES)
        return text;
    int length = MAX_TEXT_BYTES;
    while (length && (text[length] & 0xC0) == 0x80)
        length--;
    return arena_printf(arena, "%.*s...", length, text);
}

void audit_trail_add(struct controller *controller, struct audit_record record)
{
    struct audit_trail *trail = controller->audit_trail;
    AUTO_ARENA struct arena arena = { 0 };
    record.target = bounded(&arena, record.target);
    record.details = bounded(&arena, record.details);
    record.refusal = bounded(&arena, record.refusal);
    if (!store_health_error(controller)) {
        audit_trail_release_held(controller);
        batch_add_audit(open_commit_batch(controller), &record);
    } else if (!record.refusal && trail->held.count < MAX_HELD) {
        const struct audit_record *copy = record_copy(&trail->held_arena, &audit_record_type, &record);
        arena_push(&trail->held_arena, &trail->held, *copy);
    }
}

void audit_trail_release_held(struct controller *controller)
{
    struct batch *batch = open_commit_batch(controller);
    if (store_health_error(controller) && !batch->writes.count)
        return;
    vector_each (record, &controller->audit_trail->held)
        batch_add_audit(batch, record);
    audit_trail_forget_held(controller);
}

static void record_outcome(struct peer *peer, const struct audit_draft *draft, struct audit_record record,
                           const char *refusal)
{
    record.at_ms = clock_wall_ms();
    record.uid = maybe_of(peer->sender_uid);
    record.origin = draft->origin;
    record.refusal = refusal;
    audit_trail_add(peer->controller, record);
}

/* A command about several jobs may be carried out for some of them, and refused for others. */
static void record_job_command(struct peer *peer, struct audit_draft *draft,
                               const struct job_command_result *result)
{
    struct audit_record record = draft->records.items[0];
    AUTO_BUFFER struct buffer refused = { 0 }, details = { 0 };
    vector_each (refusal, &result->refusals) {
        buffer_separate(&refused, ",");
        job_ref_format(&refusal->job, &refused);
    }
    if (result->jobs_affected) {
        buffer_printf(&details, "jobs_affected=%" PRIu64 "%s%s", result->jobs_affected,
                      record.details ? " " : "", text_or(record.details, ""));
        struct audit_record done = record;
        done.details = details.data;
        record_outcome(peer, draft, done, NULL);
    }
    if (result->refusals.count) {
        record.target = refused.data;
        record_outcome(peer, draft, record, result->refusals.items[0].text);
    }
}

void audit_trail_note_beginning(struct peer *peer)
{
    struct audit_draft *draft = map_get_id(&peer->controller->audit_trail->drafts, peer->id);
    if (!draft)
        return;
    struct audit_record record = draft->records.items[0];
    record.details =
        arena_printf(&draft->arena, "begun%s%s", record.details ? " " : "", text_or(record.details, ""));
    record_outcome(peer, draft, record, NULL);
}

/* A request that is only put off is left out, because its command will ask again. */
static bool records_refusal(const struct audit_draft *draft, enum error_code code)
{
    return draft->when == RECORD_IF_FORBIDDEN ? code == ERR_PERMISSION : code != ERR_TRY_LATER;
}

void audit_trail_note_reply(struct peer *peer, enum message_kind kind, const void *body)
{
    struct audit_draft *draft = map_get_id(&peer->controller->audit_trail->drafts, peer->id);
    if (!draft)
        return;
    if (kind == MSG_REFUSAL) {
        const struct refusal *refusal = body;
        if (records_refusal(draft, refusal->code))
            record_outcome(peer, draft, draft->records.items[0], refusal->text);
    } else if (kind == MSG_JOB_COMMAND_RESULT) {
        record_job_command(peer, draft, body);
    } else if (draft->when == RECORD_ALWAYS) {
        vector_each (record, &draft->records)
            record_outcome(peer, draft, *record, NULL);
    }
    audit_trail_forget_peer(peer);
}
