/* container_spec.h: describes the container that a script or a step asks for.
 *
 * The request travels in the variables that Pyxis defines, such as PYXIS_CONTAINER_IMAGE. It is therefore as
 * private as the rest of a job's context, and a step inherits the request of its job. */
#pragma once

#include "base/error.h"
#include "base/number.h"
#include "base/vector.h"

#define CONTAINER_PREFIX "PYXIS_CONTAINER_"

enum mount_kind {
    MOUNT_BIND,
    MOUNT_TMPFS,
    MOUNT_REMOVAL, /* The runtime's own mount at the target is left out. */
};

struct container_mount {
    enum mount_kind kind;
    const char *source, *target;
    const char *flags; /* The flags are separated by commas. May be NULL. */
};

/* What to do about an earlier container of the same name. */
enum container_reuse {
    REUSE_AUTO,    /* Join it if it runs, start it again if it exists, and otherwise make it. */
    REUSE_CREATE,  /* It must not exist. */
    REUSE_EXEC,    /* It must be running. */
    REUSE_NO_EXEC, /* Share its files, but do not join it. */
};

struct container_spec {
    const char *image, *name; /* One of these two may be NULL. */
    enum container_reuse reuse;
    VECTOR(struct container_mount) mounts;
    const char *work_dir, *save_path;
    string_vector kept_variables; /* The job's values of these variables win over the image's. */
    struct maybe mounts_home, remaps_root, is_writable; /* Each is 0 or 1. If unset, the runtime decides. */
    bool runs_entrypoint, shows_entrypoint_log;
};

/* Whether the environment names an image or a container. */
bool container_spec_is_wanted(const string_vector *environment);
bool container_spec_parse(struct arena *arena, const string_vector *environment, struct container_spec *spec,
                          struct error *err);
/* Whether the image is a file or a folder on the node, rather than a name in a registry. */
bool container_image_is_path(const char *image);
/* Turns [docker://][USER@][REGISTRY#]IMAGE, which is Enroot's form, into the usual [REGISTRY/]IMAGE. */
const char *container_image_reference(struct arena *arena, const char *image);
