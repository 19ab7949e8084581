/* audit.h: the audit trail in the store.
 *
 * Each record belongs to a ring, which keeps only its latest records. A ring has the records of one kind from
 * one user, or the states of one node. So nobody can push out another's records, and a flood of refusals or
 * cancellations cannot push out a change to the cluster. */
#pragma once

#include "store/store.h"
#include "wire/audit.h"

enum {
    AUDIT_CHANGES_KEPT = 100000,    /* These are the changes that only operators and coordinators can make. */
    AUDIT_OWN_CHANGES_KEPT = 10000, /* These are the changes to jobs, and those to tokens. */
    AUDIT_REFUSALS_KEPT = 1000,
    AUDIT_NODE_STATES_KEPT = 1000,
};

/* The record needs no number. If its ring is full, the ring's oldest record is removed. */
void batch_add_audit(struct batch *batch, const struct audit_record *record);
bool store_list_audit(struct store *store, const struct audit_query *query, struct arena *arena,
                      struct audit_page *page, struct error *err);
