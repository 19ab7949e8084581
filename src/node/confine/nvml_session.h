/* nvml_session.h: loads NVML, and attaches the process to NVIDIA's GPUs and detaches it from them. A GPU
 * cannot be reset while any process is attached to it, so the agent stays attached only to the GPUs that jobs
 * hold. */
#pragma once

#include "base/vector.h"
#include "node/confine/nvml_api.h"

/* The library stays loaded for the life of the process. Returns false if it is not installed. */
bool nvml_session_load(void);

/* Holds the session's lock until the end of the scope. Everything below needs the lock. */
#define NVML_LOCK() CLEANUP(nvml_session_unlock) __attribute__((unused)) int nvml_lock_ = nvml_session_lock()
int nvml_session_lock(void);
void nvml_session_unlock(const int *lock);

/* Makes a call that the driver may lack. */
#define NVML_CALL(name, ...) (nvml_calls.name ? nvml_calls.name(__VA_ARGS__) : NV_FUNCTION_NOT_FOUND)
extern struct nvml_calls nvml_calls;

/* An entry is a whole GPU or a MIG instance, as the driver lists it. */
struct nvml_entry {
    char uuid[NV_NAME_BYTES]; /* This is empty for a GPU that is lost. */
    unsigned index;           /* The driver's index of the whole GPU. */
    bool is_instance;
    unsigned instance_index;
    bool is_in_mig_mode;
    nvml_handle handle, whole; /* These are NULL while the process is detached. */
};

typedef VECTOR(struct nvml_entry) nvml_entry_vector;

/* Attaches to every GPU, and lists each one followed by its instances. The list lasts while the lock is held.
 * If the driver does not start, returns NULL and sets `failure`. */
const nvml_entry_vector *nvml_session_list(const char **failure);
/* Attaches to a GPU of the latest list. Returns NULL if the GPU does not answer. */
const struct nvml_entry *nvml_session_attach(const char *uuid);
/* Attaches to these GPUs, and detaches from all others. */
void nvml_session_keep_only(const string_vector *uuids);
/* Takes the next Xid that an attached GPU has raised. Returns the UUID of the whole GPU, or NULL if there is
 * no Xid to take. */
const char *nvml_session_next_xid(uint64_t *xid);
