/* outer_job.h: finds the outer job, which is the allocation that a nest runs in. The outer job may belong
 * to another scheduler, or to rota. */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "base/vector.h"

/* A grant is what the outer job has on one node. The node's GPUs can be found only on that node. */
struct grant {
    const char *node;
    uint32_t cpus;
    uint64_t memory_bytes; /* 0 means all the memory that the node finds. */
};

/* How nodes are told that the nest is closing. srun cannot be sent a signal, because the signal would
 * reach every process of every job. */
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

/* What every node is told when it starts. */
struct node_options {
    string_vector words;     /* The words of `rota nest --join`, with its options. */
    const char *token;       /* The join token is passed in the environment. */
    const char *token_path;  /* The token is passed in this file if the launcher passes no variables on. */
    const char *notice_path; /* The file for NOTICE_BY_FILE. */
};

struct outer {
    struct arena *arena;
    const struct outer_kind *kind;
    const char *job;
    bool is_rota;
    VECTOR(struct grant) grants;   /* The first grant is the node where the outer job's script runs. */
    struct maybe end_s;            /* When the outer job ends, in seconds since 1970. */
    int64_t limit_s;               /* The time limit, if there is an end. */
    uint64_t memory_per_gpu_bytes; /* Unless this is 0, it decides the memory of a node with GPUs. */
};

struct outer_kind {
    const char *name;
    const char *(*job)(void); /* Returns the job's id, or NULL outside this scheduler's jobs. */
    bool (*read_grants)(struct outer *outer, struct error *err);
    /* Asks the scheduler for the limits that no variable gives. Returns false if the scheduler does not
     * answer. */
    bool (*ask_limits)(struct outer *outer);
    bool (*plan)(const struct outer *outer, const struct node_options *options, node_launch_vector *launches,
                 struct error *err);
    /* Returns the command that would ask for the same again, to start after this job. A script's path is to
     * be added. The result is empty if the scheduler does not answer. */
    string_vector (*next_request)(const struct outer *outer, const char *output_path);
    /* Gives back all but the listed nodes, working in `dir`. NULL if the scheduler cannot do that. */
    bool (*shrink)(const struct outer *outer, const char *kept, const char *dir);
};

extern const struct outer_kind outer_slurm, outer_grid_engine, outer_pbs;

/* Finds the outer job and its grants. */
bool outer_find(struct arena *arena, struct outer *outer, struct error *err);

/* The remaining functions are for outer_slurm.c and outer_qsub.c. */

/* Returns the path of the outer scheduler's own command, which rota's command of the same name may hide on
 * PATH. Returns NULL if there is no such command. */
const char *outer_program(const struct outer *outer, const char *name);
/* Adds a grant for the host, or adds to the grant that the host has already. */
void outer_grant(struct outer *outer, const char *host, uint32_t cpus, uint64_t memory_bytes);
/* Returns the words that start one node with its grant. */
string_vector outer_node_words(const struct outer *outer, const struct node_options *options,
                               const struct grant *grant);
/* Returns a launch with `launcher` before `words`, and with the token in its environment. */
struct node_launch outer_launch(const struct outer *outer, const struct node_options *options,
                                string_vector launcher, string_vector words, enum notice_method method);
/* Returns an srun command that starts one task on each of `count` nodes. Each task may use all that the
 * job has on its node. */
string_vector outer_srun_words(const struct outer *outer, const char *srun, const char *job, size_t count);
