/* store_quota.h: how much each user may add to the store in a day. docs/limits.md gives the rules. */
#pragma once

#include "controller/loop/state.h"

/* What a submission will leave in the store. */
struct store_cost {
    uint32_t uid;
    uint64_t payload_bytes; /* Of the script and the environment, unless its owner has sent them lately. */
    uint64_t record_bytes;  /* Of what the history will hold for each of its tasks. */
    uint64_t tasks;         /* 0: it is no array. */
    struct bytes hashes[2];
};

/* The spec must have its owner and its hashes. The result borrows from it. */
struct store_cost store_quota_price(struct controller *controller, const struct submit_request *request,
                                    size_t context_bytes);
bool store_quota_check(struct controller *controller, const struct store_cost *cost, struct error *err);
void store_quota_charge(struct controller *controller, const struct store_cost *cost);
/* Charges for the jobs and steps that enter the history. They are never refused here. */
void store_quota_charge_ended(struct controller *controller, const struct changes *changes);

/* Has a core that has just been loaded ask the quota before it requeues a job or makes a step. */
void store_quota_limit_core(struct controller *controller);

void store_quotas_open(struct controller *controller);
void store_quotas_close(struct controller *controller);
