/* audit_trail.h: writing the audit trail.
 *
 * A request is described when it arrives, and is recorded when it is answered. The record therefore joins
 * the commit that holds the change. */
#pragma once

#include "controller/loop/peer.h"
#include "wire/audit.h"

/* What a request would do. The trail adds the time, the user and the origin to each record. */
struct audit_draft {
    struct arena arena;
    const char *origin;
    audit_record_vector records;
    /* A request that changes the cluster is recorded whatever its answer. */
    enum {
        RECORD_ALWAYS,
        RECORD_IF_REFUSED,
        RECORD_IF_FORBIDDEN
    } when;
};

void audit_trail_open(struct controller *controller);
void audit_trail_close(struct controller *controller);
/* Drops the records that wait for a commit. Their changes were lost with the old core. */
void audit_trail_forget_held(struct controller *controller);

/* Returns an empty draft for the peer's new request. The caller must add at least one record. */
struct audit_draft *audit_trail_begin_request(const struct peer *peer);
/* Drops the draft, so that the peer's request is not recorded. */
void audit_trail_forget_peer(struct peer *peer);
void audit_trail_note_reply(struct peer *peer, enum message_kind kind, const void *body);

/* Adds a record to the open commit, with its texts cut to a bounded length. */
void audit_trail_add(struct controller *controller, struct audit_record record);
/* Call this when the core's changes have joined the open commit. While the store is failing, records are held
 * until a commit has other writes. A command that only sends a signal must not depend on a write, because the
 * signal may be meant for the job that is filling the disk. */
void audit_trail_release_held(struct controller *controller);
/* Records that the peer's job command has begun to act in slices, since it may never come to a reply. */
void audit_trail_note_beginning(struct peer *peer);
