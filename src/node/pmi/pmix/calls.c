/* This file turns the PMIx library's requests to its host into notes for the relay and for other nodes, and
 * passes the answers back. */
#include "node/pmi/pmix/parts.h"

#include "base/map.h"
#include "base/text.h"

#include <pthread.h>

/* A call that awaits its answer. Only one of the two callbacks is set. */
struct call {
    pmix_op_cbfunc_t done;
    pmix_modex_cbfunc_t deliver;
    void *context;
};

static const struct pmi_world *world;
/* A singleton has no other rank to wait for, and its MPI_Abort should not end the shell that ran it. */
static bool is_singleton;
static struct map calls;
static uint64_t calls_made;
static pthread_mutex_t calls_lock = PTHREAD_MUTEX_INITIALIZER;

static void on_answer(const struct pmi_note *answer)
{
    pthread_mutex_lock(&calls_lock);
    AUTO_FREE struct call *call = map_get_id(&calls, answer->call);
    map_put_id(&calls, answer->call, NULL);
    pthread_mutex_unlock(&calls_lock);
    if (call && call->done) {
        call->done(answer->status, call->context);
    } else if (call && call->deliver) {
        /* The data is copied, because the library reads it later in its own thread. */
        size_t size = answer->data.size;
        char *data = size ? memcpy(xmalloc(size), answer->data.data, size) : NULL;
        call->deliver(answer->status, data, size, call->context, free, data);
    }
}

static pmix_status_t make_call(enum message_kind kind, struct pmi_note note, struct call call)
{
    note.from = world->node;
    pthread_mutex_lock(&calls_lock);
    note.call = ++calls_made;
    map_put_id(&calls, note.call, memcpy(xmalloc(sizeof call), &call, sizeof call));
    pthread_mutex_unlock(&calls_lock);
    if (is_singleton)
        on_answer(&(struct pmi_note){ .call = note.call, .data = note.data });
    else
        relay_send(kind, &note);
    return PMIX_SUCCESS;
}

static bool is_ours(const pmix_proc_t *process)
{
    return text_equal(process->nspace, world->name);
}

static pmix_status_t on_connected(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done,
                                  void *context)
{
    (void)object, (void)done, (void)context;
    if (!is_singleton)
        relay_send(MSG_PMIX_JOINED, &(struct pmi_note){ .rank = process->rank });
    return PMIX_OPERATION_SUCCEEDED;
}

/* The rank waits for the answer, so the relay always hears of MPI_Finalize before it sees the rank exit. */
static pmix_status_t on_finalized(const pmix_proc_t *process, void *object, pmix_op_cbfunc_t done,
                                  void *context)
{
    (void)object;
    return make_call(MSG_PMIX_LEFT, (struct pmi_note){ .rank = process->rank },
                     (struct call){ .done = done, .context = context });
}

static pmix_status_t on_abort(const pmix_proc_t *process, void *object, int exit_code, const char *message,
                              pmix_proc_t *targets, size_t target_count, pmix_op_cbfunc_t done, void *context)
{
    (void)object, (void)targets, (void)target_count;
    struct bytes text = { message, message ? strlen(message) : 0 };
    return make_call(MSG_PMIX_ABORT,
                     (struct pmi_note){ .rank = process->rank, .status = exit_code, .data = text },
                     (struct call){ .done = done, .context = context });
}

static int compare_ranks(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

/* Leaves `ranks` empty if the fence is of the whole world. */
static bool list_members(const pmix_proc_t *members, size_t count, struct arena *arena, u32_vector *ranks)
{
    bool everyone = false;
    for (size_t i = 0; i < count; i++) {
        bool wildcard = members[i].rank == PMIX_RANK_WILDCARD;
        if (!is_ours(&members[i]) || (!wildcard && members[i].rank >= world->node_of_rank.count))
            return false;
        everyone |= wildcard;
        arena_push(arena, ranks, members[i].rank);
    }
    vector_sort(ranks, compare_ranks);
    if (everyone)
        ranks->count = 0;
    return true;
}

/* The tree's fence involves every node. So a fence that lists its members is gathered by the first member's
 * node instead. */
static pmix_status_t on_fence(const pmix_proc_t *members, size_t count, const pmix_info_t *infos,
                              size_t info_count, char *data, size_t size, pmix_modex_cbfunc_t deliver,
                              void *context)
{
    (void)infos, (void)info_count;
    /* Unlike every other argument of these callbacks, `data` must be freed by the host. */
    AUTO_FREE char *taken = data;
    AUTO_ARENA struct arena arena = { 0 };
    struct pmi_note note = { .data = { taken, size } };
    if (!list_members(members, count, &arena, &note.ranks))
        return PMIX_ERR_BAD_PARAM;
    if (note.ranks.count)
        note.to = world->node_of_rank.items[note.ranks.items[0]];
    return make_call(note.ranks.count ? MSG_PMIX_PART : MSG_PMIX_FENCE, note,
                     (struct call){ .deliver = deliver, .context = context });
}

static pmix_status_t on_fetch_wanted(const pmix_proc_t *process, const pmix_info_t *infos, size_t info_count,
                                     pmix_modex_cbfunc_t deliver, void *context)
{
    (void)infos, (void)info_count;
    if (!is_ours(process) || process->rank >= world->node_of_rank.count)
        return PMIX_ERR_NOT_FOUND;
    struct pmi_note note = { .to = world->node_of_rank.items[process->rank], .rank = process->rank };
    return make_call(MSG_PMIX_FETCH, note, (struct call){ .deliver = deliver, .context = context });
}

/* Takes `context`, which is the partly filled answer. */
static void on_fetched(pmix_status_t status, char *data, size_t size, void *context)
{
    AUTO_FREE struct pmi_note *answer = context;
    answer->status = status;
    answer->data = (struct bytes){ data, size };
    relay_send(MSG_PMIX_ANSWER, answer);
}

static void serve_fetch(const struct pmi_note *request)
{
    struct pmi_note *answer = xmalloc(sizeof *answer);
    *answer = (struct pmi_note){ .to = request->from, .call = request->call };
    pmix_proc_t process;
    PMIX_LOAD_PROCID(&process, world->name, request->rank);
    pmix_status_t status = PMIx_server_dmodex_request(&process, on_fetched, answer);
    if (status != PMIX_SUCCESS)
        on_fetched(status, NULL, 0, answer);
}

/* The library itself removes the files that a rank has registered for clean-up, but only if this callback
 * exists. */
static pmix_status_t on_job_control(const pmix_proc_t *requester, const pmix_proc_t *targets,
                                    size_t target_count, const pmix_info_t *orders, size_t order_count,
                                    pmix_info_cbfunc_t done, void *context)
{
    (void)requester, (void)targets, (void)target_count, (void)orders, (void)order_count, (void)done,
        (void)context;
    return PMIX_ERR_NOT_SUPPORTED;
}

pmix_server_module_t calls_start(const struct pmi_world *served, bool singleton)
{
    world = served;
    is_singleton = singleton;
    return (pmix_server_module_t){
        .client_connected = on_connected,
        .client_finalized = on_finalized,
        .abort = on_abort,
        .fence_nb = on_fence,
        .direct_modex = on_fetch_wanted,
        .job_control = on_job_control,
    };
}

void calls_on_note(enum message_kind kind, const struct pmi_note *note)
{
    if (kind == MSG_PMIX_ANSWER)
        on_answer(note);
    else if (kind == MSG_PMIX_FETCH)
        serve_fetch(note);
    else if (kind == MSG_PMIX_PART)
        gather_part(world, note);
}
