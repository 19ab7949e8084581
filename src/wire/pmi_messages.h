/* pmi_messages.h: the messages among a step's relays and PMIx servers. kinds.def says how each is used. */
#pragma once

#include "base/record.h"

/* A world describes the ranks of a step, as one of the step's nodes sees them. */
struct pmi_world {
    const char *name; /* The name of PMIx's namespace, and of PMI's key-value space. */
    string_vector nodes;
    u32_vector node_of_rank;
    uint32_t node;
    const char *scratch;
    bool has_container; /* The ranks may appear as another user than the server. */
};

struct pmi_note {
    uint32_t from, to; /* These two are indices of nodes. */
    uint64_t call;     /* The answer repeats this number. */
    uint32_t rank;
    u32_vector ranks; /* The members of a partial fence, in rising order. */
    int32_t status;   /* An answer's PMIx status, or an abort's exit code. */
    struct bytes data;
};

extern const struct record_type pmi_world_type, pmi_note_type;
