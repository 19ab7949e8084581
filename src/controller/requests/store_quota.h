/* store_quota.h: how much each user may add to the store in a day. docs/limits.md gives the rules. */
#pragma once

#include "controller/loop/state.h"

/* What one submission will add to the store. */
struct store_cost {
    uint32_t uid;
    /* The sizes of the script and the environment. Either is left out if the owner sent the same one
     * recently. */
    uint64_t payload_bytes;
    /* The size of the record that the history will hold for the job, or for each of its tasks. */
    uint64_t record_bytes;
    uint64_t tasks; /* The number of array tasks, or 0 if the job is no array. */
    struct bytes hashes[2];
};

/* The request's spec must already have its owner and its hashes. The result borrows from the request. */
struct store_cost store_quota_price(struct controller *controller, const struct submit_request *request,
                                    size_t context_bytes);
bool store_quota_check(struct controller *controller, const struct store_cost *cost, struct error *err);
void store_quota_charge(struct controller *controller, const struct store_cost *cost);
/* Charges for the jobs and steps that enter the history. They are never refused here. */
void store_quota_charge_ended(struct controller *controller, const struct changes *changes);

/* Makes a newly loaded core consult this quota before it requeues a job or makes a step. */
void store_quota_limit_core(struct controller *controller);

void store_quotas_open(struct controller *controller);
void store_quotas_close(struct controller *controller);
