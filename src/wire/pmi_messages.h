/* pmi_messages.h: what a step's relays and PMIx servers tell one another. kinds.def lists the uses. */
#pragma once

#include "base/record.h"

/* The ranks of a step, as one of its nodes sees them. */
struct pmi_world {
    const char *name; /* PMIx's namespace, and PMI's key-value space. */
    string_vector nodes;
    u32_vector node_of_rank;
    uint32_t node;
    const char *scratch;
};

struct pmi_note {
    uint32_t from, to; /* Nodes. */
    uint64_t call;     /* Repeated in the answer. */
    uint32_t rank;
    u32_vector ranks; /* The members of a partial fence, in rising order. */
    int32_t status;   /* An answer's PMIx status, or an abort's exit code. */
    struct bytes data;
};

extern const struct record_type pmi_world_type, pmi_note_type;
