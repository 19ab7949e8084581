/* runtime.h: what rota asks of Enroot, Apptainer and Podman. Everything here runs as the job's owner. */
#pragma once

#include "model/container_spec.h"
#include "model/variables.h"

#define RUNTIME_MAX_RECOVERIES 3

enum image_kind {
    IMAGE_REGISTRY = 1 << 0,
    IMAGE_FOLDER = 1 << 1,
    IMAGE_SQUASHFS = 1 << 2,
    IMAGE_SIF = 1 << 3,
    IMAGE_ARCHIVE = 1 << 4,   /* A file from `docker save` or `podman save`. */
    IMAGE_IN_PODMAN = 1 << 5, /* An image that is only in the owner's Podman storage. */
};

/* A container as its runtime is to make it. Every path is absolute. */
struct container_plan {
    struct arena *arena;
    struct container_spec spec;
    const struct runtime *runtime;
    const char *program;          /* The runtime's program. */
    struct variables environment; /* The runtime's environment. */
    const char *folder;           /* The container's own folder, inside the folder of the job's containers. */
    const char *name;             /* The name by which the runtime knows the container. */
    const char *home;
    enum image_kind kind;
    bool is_reused; /* An earlier step has made the container's files, so the image is not used. */
    bool is_root;   /* The owner is root. */
    bool has_nvidia_gpus, has_amd_gpus;
    bool uses_runc;   /* Podman starts the container with runc. `make` sets this. */
    const char *root; /* What the runtime starts. `make` sets this. */
};

struct runtime {
    const char *name;
    unsigned kinds; /* The set of enum image_kind that the runtime can read. */
    bool (*make)(struct container_plan *plan, struct error *err);
    /* Adds the arguments that start the container. The command for the container follows them. */
    void (*add_start)(struct container_plan *plan, string_vector *words);
    bool (*save)(const struct container_plan *plan, const char *path, struct error *err);
    /* Removes what the runtime keeps outside the container's folder. May be NULL. */
    void (*remove)(const struct container_plan *plan);
    /* Mends the cause of a failure if it can, and returns whether to try again. May be NULL. */
    bool (*recover)(const struct container_plan *plan, const struct error *failure);
};

extern const struct runtime enroot_runtime, apptainer_runtime, podman_runtime;

/* Finds the runtime that a program belongs to, by the program's name. Returns NULL if there is none. */
const struct runtime *runtime_of_program(const char *program);
/* Sets the plan's `kind`, `runtime` and `program`. `wanted` is a runtime's name or path, or NULL. */
bool runtime_choose(struct container_plan *plan, const char *wanted, struct error *err);

/* The remaining functions are for the runtimes' own files. */

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

void runtime_add_words(const struct container_plan *plan, string_vector *words, const char *const *more);
/* Runs a program to its end. Returns its last line of output, or NULL if it fails. */
const char *runtime_run(const struct container_plan *plan, const char *const *words, struct error *err);
/* Fills the error with the end of what a program printed before it failed, and returns false. */
bool runtime_quote_failure(struct arena *arena, const char *program, const char *output, struct error *err);
/* Waits until no other job of the owner's on this node holds the key. Close the result to release the key. */
int runtime_await_turn(const struct container_plan *plan, uint64_t key);
/* Returns the file in which the job keeps the plan's image on this node, or NULL on failure. If the job has
 * no such file yet, `fetch` is called to write it. */
const char *runtime_fetch_once(const struct container_plan *plan,
                               bool (*fetch)(const struct container_plan *, const char *path, struct error *),
                               struct error *err);
/* Whether the container needs files of its own, because they may change or must outlast the step. */
bool runtime_needs_copy(const struct container_plan *plan);
/* Returns where such a copy goes. */
const char *runtime_copy_path(const struct container_plan *plan);
/* Copies an image that is a folder to that place. */
bool runtime_copy_folder(const struct container_plan *plan, struct error *err);
