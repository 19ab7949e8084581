/* billing.h: reads a partition's TRESBillingWeights, such as "CPU=1,Mem=0.25G,GRES/gpu:a100=8". */
#pragma once

#include "model/gres.h"

enum billed {
    BILLED_CPU,
    BILLED_MEMORY,
    BILLED_NODE,
    BILLED_GRES,
    BILLED_LICENSE,
};

struct billing_weight {
    enum billed billed;
    struct gres gres; /* This names the generic resource or the licence. Its count is not used. */
    double rate;      /* The rate for one unit. The unit of memory is a MiB. */
};

typedef VECTOR(struct billing_weight) billing_weight_vector;

bool billing_parse(struct arena *arena, const char *text, billing_weight_vector *weights, struct error *err);
