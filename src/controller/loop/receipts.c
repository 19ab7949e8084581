#include "controller/loop/receipts.h"

#include "base/list.h"
#include "base/size.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/store_health.h"
#include "os/clock.h"

enum {
    /* How long a receipt is kept. A loaded receipt's life starts at the loading, since a command inside a job
     * waits out any outage before it repeats. */
    LIFE_MS = 15 * 60 * 1000,
    EXPIRIES_PER_RECEIPT = 4,
    OVERHEAD_BYTES = 256,
    /* An unfinished receipt is stored with each slice, so its later refusals keep only their codes. */
    MAX_UNFINISHED_TEXTS = 64,
};

/* This is enough for a user's last few thousand commands. Beyond the limit, the user's oldest receipts are
 * dropped. */
#define MAX_USER_BYTES (1 * MIB)

struct owner {
    struct list receipts; /* The oldest is first. */
    size_t bytes;
};

struct kept {
    struct list_link link, owner_link;
    char *name;
    struct receipt *receipt; /* A clone, which free() releases. */
    int64_t since_ms;
};

struct receipts {
    struct map by_name, owners;
    struct list all; /* The oldest is first. */
    /* These two hold the keyed requests that have no reply yet. One leads from a peer's id to the receipt's
     * name, and the other from the name to the peer. */
    struct map open_names, open_peers;
};

/* The uid is part of a receipt's name, so that no user can read another's reply, or block another's command
 * by using its key first. */
static char *name_of(struct bytes key, uint32_t uid)
{
    AUTO_BUFFER struct buffer name = { 0 };
    for (size_t i = 0; i < key.size; i++)
        buffer_printf(&name, "%02x", (unsigned char)key.data[i]);
    return xasprintf("%s.%u", buffer_text(&name), uid);
}

static struct owner *keep(struct receipts *receipts, const char *name, const struct receipt *receipt)
{
    struct owner *owner = map_get_id(&receipts->owners, receipt->uid);
    if (!owner)
        map_put_id(&receipts->owners, receipt->uid, owner = xcalloc(1, sizeof *owner));
    struct kept *kept = xmalloc(sizeof *kept);
    *kept = (struct kept){ .name = xstrdup(name),
                           .receipt = record_clone(&receipt_type, receipt),
                           .since_ms = clock_steady_ms() };
    map_put_text(&receipts->by_name, name, kept);
    list_append(&receipts->all, &kept->link);
    list_append(&owner->receipts, &kept->owner_link);
    owner->bytes += OVERHEAD_BYTES + receipt->body.size;
    return owner;
}

/* Removes the receipt from memory and, if `batch` is not NULL, from the store too. */
static void drop(struct receipts *receipts, struct kept *kept, struct batch *batch)
{
    struct owner *owner = map_get_id(&receipts->owners, kept->receipt->uid);
    if (batch)
        batch_put_entry(batch, &(struct entry){ &receipt_type, kept->name, NULL });
    owner->bytes -= OVERHEAD_BYTES + kept->receipt->body.size;
    list_remove(&owner->receipts, &kept->owner_link);
    list_remove(&receipts->all, &kept->link);
    map_put_text(&receipts->by_name, kept->name, NULL);
    free(kept->receipt);
    free(kept->name);
    free(kept);
}

static void drop_all(struct receipts *receipts)
{
    list_each (link, &receipts->all)
        drop(receipts, CONTAINER_OF(link, struct kept, link), NULL);
}

static void take_entry(void *context, const struct entry *entry)
{
    keep(context, entry->key, entry->record);
}

void receipts_open(struct controller *controller)
{
    controller->receipts = xcalloc(1, sizeof *controller->receipts);
}

bool receipts_load(struct controller *controller, struct error *err)
{
    drop_all(controller->receipts);
    return store_load_entries(controller->store, &receipt_type, take_entry, controller->receipts, err);
}

void receipts_close(struct controller *controller)
{
    struct receipts *receipts = controller->receipts;
    drop_all(receipts);
    map_free(&receipts->by_name, NULL);
    map_free(&receipts->owners, free);
    map_free(&receipts->open_names, free);
    map_free(&receipts->open_peers, NULL);
    free(receipts);
}

/* Ends the peer's keyed request, and returns the name of its receipt, which the caller frees. Returns NULL if
 * the peer has no keyed request open. */
static char *close_request(const struct peer *peer)
{
    struct receipts *receipts = peer->controller->receipts;
    char *name = map_get_id(&receipts->open_names, peer->id);
    if (name) {
        map_put_id(&receipts->open_names, peer->id, NULL);
        map_put_text(&receipts->open_peers, name, NULL);
    }
    return name;
}

void receipts_forget_peer(struct peer *peer)
{
    free(close_request(peer));
}

void receipts_begin_request(struct peer *peer, struct bytes key)
{
    struct receipts *receipts = peer->controller->receipts;
    char *name = name_of(key, peer->sender_uid);
    /* The first copy may still be waiting, on a connection that is dead at its far end. */
    struct peer *earlier = map_get_text(&receipts->open_peers, name);
    if (earlier)
        peer_close(earlier);
    map_put_id(&receipts->open_names, peer->id, name);
    map_put_text(&receipts->open_peers, name, peer);
}

const struct receipt *receipts_find(const struct peer *peer)
{
    const struct receipts *receipts = peer->controller->receipts;
    const char *name = map_get_id(&receipts->open_names, peer->id);
    const struct kept *kept = name ? map_get_text(&receipts->by_name, name) : NULL;
    return kept ? kept->receipt : NULL;
}

static void drop_old_receipts(struct receipts *receipts, const struct owner *owner, struct batch *batch)
{
    list_each (link, &owner->receipts) {
        if (owner->bytes <= MAX_USER_BYTES || !link->next)
            break;
        drop(receipts, CONTAINER_OF(link, struct kept, owner_link), batch);
    }
    int expired = 0;
    list_each (link, &receipts->all) {
        struct kept *kept = CONTAINER_OF(link, struct kept, link);
        if (clock_steady_ms() - kept->since_ms < LIFE_MS || expired++ == EXPIRIES_PER_RECEIPT)
            break;
        drop(receipts, kept, batch);
    }
}

static bool has_acted(enum message_kind kind, const void *body)
{
    return kind == MSG_JOB_COMMAND_RESULT ? ((const struct job_command_result *)body)->jobs_affected > 0
                                          : kind != MSG_REFUSAL;
}

static void store_receipt(const struct peer *peer, const char *name, enum message_kind kind, const void *body,
                          const struct command_progress *progress)
{
    struct controller *controller = peer->controller;
    struct kept *unfinished = map_get_text(&controller->receipts->by_name, name);
    if (unfinished)
        drop(controller->receipts, unfinished, NULL);
    AUTO_BUFFER struct buffer encoded = { 0 };
    codec_encode(message_codec(kind), body, &encoded);
    struct receipt receipt = { peer->sender_uid, kind, buffer_bytes(&encoded), progress };
    /* While the store is failing, the receipt is kept only in memory. A command that only sends a signal
     * needs no other write, and the signal may be meant for the job that is filling the disk. */
    struct batch *batch = store_health_error(controller) ? NULL : open_commit_batch(controller);
    if (batch)
        batch_put_entry(batch, &(struct entry){ &receipt_type, name, &receipt });
    drop_old_receipts(controller->receipts, keep(controller->receipts, name, &receipt), batch);
}

void receipts_note_reply(struct peer *peer, enum message_kind kind, const void *body)
{
    AUTO_FREE char *name = close_request(peer);
    if (name && has_acted(kind, body))
        store_receipt(peer, name, kind, body, NULL);
}

void receipts_note_progress(struct peer *peer, const struct command_progress *progress,
                            const struct job_command_result *result)
{
    const char *name = map_get_id(&peer->controller->receipts->open_names, peer->id);
    if (!name)
        return;
    AUTO_ARENA struct arena arena = { 0 };
    struct job_command_result brief = *result;
    brief.refusals.items =
        arena_copy(&arena, result->refusals.items, brief.refusals.count * sizeof(struct job_refusal));
    for (size_t i = MAX_UNFINISHED_TEXTS; i < brief.refusals.count; i++)
        brief.refusals.items[i].text = NULL;
    store_receipt(peer, name, MSG_JOB_COMMAND_RESULT, &brief, progress);
}
