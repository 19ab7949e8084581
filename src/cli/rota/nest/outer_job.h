/* outer.h: the allocation of another scheduler, or of rota, that this process runs in. */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "base/vector.h"

/* What the allocation has on one node. Its GPUs are known only there. */
struct grant {
    const char *node;
    uint32_t cpus;
    uint64_t memory_bytes; /* 0: what the node finds. */
};

/* How nodes are told that the nest is closing. A signal to srun would reach every process of every job. */
enum notice_method {
    NOTICE_BY_SIGTERM,
    NOTICE_BY_END_OF_INPUT,
    NOTICE_BY_FILE,
};

/* A command that starts nodes. */
struct node_launch {
    string_vector words, environment;
    enum notice_method method;
};

typedef VECTOR(struct node_launch) node_launch_vector;

/* What every node is to be told. */
struct node_options {
    string_vector words;     /* `rota nest --join`, with its options. */
    const char *token;       /* It goes by the environment, */
    const char *token_path;  /* or by this file where the launcher passes none on. */
    const char *notice_path; /* For NOTICE_BY_FILE. */
};

struct outer {
    struct arena *arena;
    const struct outer_kind *kind;
    const char *job;
    bool is_rota;
    VECTOR(struct grant) grants; /* The first is where the job's script runs. */
    struct maybe end_s;          /* Since 1970. */
};

struct outer_kind {
    const char *name;
    const char *(*job)(void); /* NULL outside its jobs. */
    bool (*read_grants)(struct outer *outer, struct error *err);
    /* The limits that only the scheduler can tell. False if it does not answer. */
    bool (*ask_limits)(struct outer *outer);
    bool (*plan)(const struct outer *outer, const struct node_options *options, node_launch_vector *launches,
                 struct error *err);
};

extern const struct outer_kind outer_slurm, outer_grid_engine, outer_pbs;

/* Finds the allocation and its grants. */
bool outer_find(struct arena *arena, struct outer *outer, struct error *err);

/* The rest is for the kinds. */

/* The outer scheduler's own command, which rota's of the same name may hide on PATH. NULL if there is none.
 */
const char *outer_program(const struct outer *outer, const char *name);
/* Adds to the host's grant, if it has one already. */
void outer_grant(struct outer *outer, const char *host, uint32_t cpus, uint64_t memory_bytes);
/* The words that start one node with its grant. */
string_vector outer_node_words(const struct outer *outer, const struct node_options *options,
                               const struct grant *grant);
/* Puts `launcher` before `words`, and the token in the environment. */
struct node_launch outer_launch(const struct outer *outer, const struct node_options *options,
                                string_vector launcher, string_vector words, enum notice_method method);
/* srun, for one task on each of `count` nodes that may use all that the job has there. */
string_vector outer_srun_words(const struct outer *outer, const char *srun, const char *job, size_t count);
