#include "node/confine/nvml_session.h"

#include "base/number.h"
#include "base/text.h"

#include <dlfcn.h>
#include <pthread.h>

enum {
    MAX_GPUS = 256,
    MAX_INSTANCES = 16,
};

struct nvml_calls nvml_calls;

static struct {
    pthread_mutex_t lock;
    bool has_required_calls, is_started;
    nvml_event_set events; /* NULL if the driver gives no events. */
    nvml_entry_vector entries;
} session = { PTHREAD_MUTEX_INITIALIZER };

bool nvml_session_load(void)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library)
        return false;
#define OPTIONAL(name, parameters) nvml_calls.name = (__typeof__(nvml_calls.name))dlsym(library, #name);
#define REQUIRED(name, parameters) \
    OPTIONAL(name, parameters) session.has_required_calls &= nvml_calls.name != NULL;
    session.has_required_calls = true;
    REQUIRED(nvmlErrorString, (unsigned))
#include "node/confine/nvml_calls.def"
    return true;
}

int nvml_session_lock(void)
{
    return pthread_mutex_lock(&session.lock);
}

void nvml_session_unlock(const int *lock)
{
    (void)lock;
    pthread_mutex_unlock(&session.lock);
}

/* Returns why the driver does not start, or NULL if it has started. */
static const char *start(void)
{
    if (session.is_started)
        return NULL;
    if (!session.has_required_calls)
        return "the library is too old";
    unsigned result = nvml_calls.nvmlInit_v2();
    if (result)
        return nvml_calls.nvmlErrorString(result);
    session.is_started = true;
    if (NVML_CALL(nvmlEventSetCreate, &session.events))
        session.events = NULL;
    return NULL;
}

static void stop(void)
{
    if (session.events)
        (void)NVML_CALL(nvmlEventSetFree, session.events);
    if (session.is_started)
        (void)NVML_CALL(nvmlShutdown);
    session.events = NULL;
    session.is_started = false;
    vector_each (entry, &session.entries)
        entry->handle = entry->whole = NULL;
}

static const struct nvml_entry *find_attached(const nvml_entry_vector *entries, nvml_handle whole)
{
    vector_each (entry, entries) {
        if (whole && entry->whole == whole)
            return entry;
    }
    return NULL;
}

/* Fills in the handles and the UUID of the entry's GPU, from its indices. */
static unsigned open_entry(struct nvml_entry *entry)
{
    unsigned result = nvml_calls.nvmlDeviceGetHandleByIndex_v2(entry->index, &entry->whole);
    entry->handle = entry->whole;
    if (!result && entry->is_instance)
        result = NVML_CALL(nvmlDeviceGetMigDeviceHandleByIndex, entry->whole, entry->instance_index,
                           &entry->handle);
    if (!result)
        result = nvml_calls.nvmlDeviceGetUUID(entry->handle, entry->uuid, sizeof entry->uuid);
    if (!result && !entry->is_instance && session.events && !find_attached(&session.entries, entry->whole))
        (void)NVML_CALL(nvmlDeviceRegisterEvents, entry->whole, NV_EVENT_XID, session.events);
    return result;
}

static void list_instances(nvml_entry_vector *entries, const struct nvml_entry *whole)
{
    unsigned count = 0;
    (void)NVML_CALL(nvmlDeviceGetMaxMigDeviceCount, whole->handle, &count);
    for (unsigned i = 0; i < MIN(count, MAX_INSTANCES); i++) {
        struct nvml_entry instance = { .index = whole->index, .is_instance = true, .instance_index = i };
        if (!open_entry(&instance))
            vector_push(entries, instance);
    }
}

const nvml_entry_vector *nvml_session_list(const char **failure)
{
    unsigned count = 0, result = 0;
    if ((*failure = start()))
        return NULL;
    if ((result = nvml_calls.nvmlDeviceGetCount_v2(&count))) {
        *failure = nvml_calls.nvmlErrorString(result);
        stop();
        return NULL;
    }
    nvml_entry_vector entries = { 0 };
    for (unsigned i = 0; i < MIN(count, MAX_GPUS); i++) {
        struct nvml_entry entry = { .index = i };
        unsigned mode = 0, pending;
        result = open_entry(&entry);
        /* A GPU that this process may not open is left out, as CUDA leaves it out. One that fails in any
         * other way, as for a loose power cable, counts as lost. */
        if (result && result != NV_NO_PERMISSION)
            vector_push(&entries, (struct nvml_entry){ .index = i });
        if (result)
            continue;
        entry.is_in_mig_mode =
            !NVML_CALL(nvmlDeviceGetMigMode, entry.handle, &mode, &pending) && mode == NV_ENABLED;
        vector_push(&entries, entry);
        if (entry.is_in_mig_mode)
            list_instances(&entries, &entry);
    }
    vector_free(&session.entries);
    session.entries = entries;
    return &session.entries;
}

static bool attach(struct nvml_entry *entry)
{
    struct nvml_entry opened = *entry;
    if (!entry->handle && !start() && !open_entry(&opened) && text_equal(opened.uuid, entry->uuid))
        *entry = opened;
    return entry->handle;
}

const struct nvml_entry *nvml_session_attach(const char *uuid)
{
    struct nvml_entry *whole = session.entries.items;
    vector_each (entry, &session.entries) {
        whole = entry->is_instance ? whole : entry;
        if (text_equal(entry->uuid, uuid))
            return attach(whole) && attach(entry) ? entry : NULL;
    }
    return NULL;
}

static bool is_wanted(unsigned index, const string_vector *uuids)
{
    vector_each (entry, &session.entries) {
        if (entry->index == index && strings_contain(uuids, entry->uuid))
            return true;
    }
    return false;
}

/* NVML can detach only from all GPUs at once. */
void nvml_session_keep_only(const string_vector *uuids)
{
    bool has_others = !uuids->count;
    vector_each (entry, &session.entries)
        has_others |= entry->handle && !is_wanted(entry->index, uuids);
    if (has_others)
        stop();
    vector_each (uuid, uuids)
        nvml_session_attach(*uuid);
}

const char *nvml_session_next_xid(uint64_t *xid)
{
    nvml_event event = { 0 };
    if (!session.events || NVML_CALL(nvmlEventSetWait_v2, session.events, &event, 0))
        return NULL;
    const struct nvml_entry *entry = find_attached(&session.entries, event.device);
    *xid = event.kind == NV_EVENT_XID ? event.data : 0;
    return entry ? entry->uuid : "";
}
