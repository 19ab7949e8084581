/* pool_state.h: explains what the pools are doing for a job that waits for absent nodes. */
#pragma once

#include "core/explain/findings.h"
#include "model/node_pool.h"

/* A pool whose absent nodes would suit the job. */
struct pool_facts {
    struct pool_view view;
    bool too_short_lived;
};

typedef VECTOR(struct pool_facts) pool_facts_vector;

void pool_state_explain(struct findings *findings, const pool_facts_vector *pools);
