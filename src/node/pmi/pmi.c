#include "node/pmi/host.h"

#include "model/limits.h"
#include "node/pmi/mapping.h"
#include "wire/timer.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/stat.h>

/* How long a fence may take before the next node is asked whether one of its ranks has gone. */
enum {
    SLOW_FENCE_MS = 1000
};

void pmi_abort(struct pmi *pmi, int exit_code, const char *format, ...)
{
    if (pmi->has_aborted)
        return;
    pmi->has_aborted = true;
    char text[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    AUTO_BUFFER struct buffer reason = { 0 };
    text_append_printable(&reason, text);
    pmi->tree.abort(pmi->tree.relay, exit_code, buffer_text(&reason));
}

void pmi_abort_for_rank(struct pmi *pmi, uint32_t rank, int exit_code, const char *message)
{
    /* A code such as 256 must not become the exit status 0. */
    int status = exit_code && !(exit_code & 0xff) ? 1 : exit_code & 0xff;
    /* Open MPI sends "N/A" for no message. */
    bool explained = message && *message && !text_equal(message, "N/A");
    pmi_abort(pmi, status, "rank %u called MPI_Abort with code %d%s%s", rank, exit_code,
              explained ? ": " : "", explained ? message : "");
}

static void review_rank_states(struct pmi *pmi)
{
    struct pmi_verdict verdict;
    if (pmi->world.node_of_rank.count > 1 && rank_states_cannot_finish(&pmi->rank_states, &verdict))
        pmi_abort(pmi, verdict.exit_code, "%s", verdict.reason);
}

void pmi_set_inside(struct pmi *pmi, struct rank_state *state, bool inside)
{
    if (inside && state->is_inside)
        pmi_abort(pmi, 1, "rank %u started a second MPI program before its first had called MPI_Finalize",
                  state->rank);
    state->has_joined = true;
    state->is_inside = inside;
    review_rank_states(pmi);
}

void pmi_task_exited(struct pmi *pmi, uint32_t rank, int wait_status)
{
    struct rank_state *state = rank_states_find(&pmi->rank_states, rank);
    if (!state)
        return;
    if (pmi->server)
        pmi_socket_finish(pmi, (size_t)(state - pmi->rank_states.states.items));
    state->wait_status = maybe_of(wait_status);
    review_rank_states(pmi);
}

static bool encode_blob(struct pmi *pmi, enum message_kind kind, const struct pmi_note *note,
                        struct buffer *blob)
{
    message_encode(kind, note, blob);
    if (blob->size > PMI_MAX_BLOB_BYTES)
        pmi_abort(pmi, 1, "the ranks on %s have more than %s to share at once; run fewer on each node",
                  pmi->world.nodes.items[pmi->world.node], size_text(PMI_MAX_BLOB_BYTES).text);
    return blob->size <= PMI_MAX_BLOB_BYTES;
}

void pmi_send(struct pmi *pmi, enum message_kind kind, const struct pmi_note *note)
{
    AUTO_BUFFER struct buffer blob = { 0 };
    if (note->to == pmi->world.node)
        pmix_listener_deliver(pmi, kind, note);
    else if (note->to < pmi->world.nodes.count && encode_blob(pmi, kind, note, &blob))
        pmi->tree.send(pmi->tree.relay, note->to, buffer_bytes(&blob));
}

/* A node whose ranks all exited before MPI_Init sees nothing wrong by itself, and must be told that others
 * wait in a fence. The nodes form a ring, so some waiting node comes just before such a node. Each waiting
 * node therefore tells only the next. */
static void on_slow_fence(void *context)
{
    struct pmi *pmi = context;
    uint32_t next = (uint32_t)((pmi->world.node + 1) % pmi->world.nodes.count);
    pmi_send(pmi, MSG_PMI_WAITING, &(struct pmi_note){ .to = next, .call = pmi->rank_states.fences_entered });
}

static void abort_for_mixing(struct pmi *pmi)
{
    pmi_abort(pmi, 1, "some ranks speak PMIx and others PMI; build them all with the same MPI library");
}

void pmi_enter_fence(struct pmi *pmi, enum message_kind kind, const struct pmi_note *note)
{
    AUTO_BUFFER struct buffer blob = { 0 };
    if (pmi->in_fence) {
        abort_for_mixing(pmi);
        return;
    }
    if (!encode_blob(pmi, kind, note, &blob))
        return;
    pmi->in_fence = true;
    pmi->fence_kind = kind;
    pmi->fence_call = note->call;
    pmi->rank_states.fences_entered++;
    if (pmi->world.nodes.count > 1)
        timer_in_ms(pmi->fence_timer, SLOW_FENCE_MS);
    pmi->tree.fence(pmi->tree.relay, buffer_bytes(&blob));
}

/* Takes the first frame off `rest`. Returns NULL if the frame is not a note. */
static const struct pmi_note *take_note(struct bytes *rest, struct arena *arena, enum message_kind *kind)
{
    struct frame_header header;
    struct message message;
    struct error err;
    if (rest->size < FRAME_HEADER_BYTES || !message_read_header(rest->data, &header, &err) ||
        header.body_size > rest->size - FRAME_HEADER_BYTES)
        return NULL;
    struct bytes body = { rest->data + FRAME_HEADER_BYTES, header.body_size };
    *rest = (struct bytes){ body.data + body.size, rest->size - FRAME_HEADER_BYTES - body.size };
    *kind = header.kind;
    const struct codec *codec = message_codec(header.kind);
    bool is_note = codec && codec->type == &pmi_note_type;
    return is_note && message_decode(header.kind, body, arena, &message, &err) ? message.body : NULL;
}

static void finish_pmix_fence(struct pmi *pmi, struct bytes data)
{
    const size_t max_bytes = LIMIT_MESSAGE_BYTES - KIB;
    if (data.size <= max_bytes)
        pmix_listener_deliver(pmi, MSG_PMIX_ANSWER,
                              &(struct pmi_note){ .call = pmi->fence_call, .data = data });
    else
        pmi_abort(pmi, 1,
                  "the ranks have more than %s to share at once; have them fetch it on demand, with "
                  "OMPI_MCA_pmix_base_async_modex=1 and OMPI_MCA_pmix_base_collect_data=0",
                  size_text(max_bytes).text);
}

void pmi_fence_done(struct pmi *pmi, struct bytes blobs)
{
    if (!pmi->in_fence)
        return;
    pmi->in_fence = false;
    timer_cancel(pmi->fence_timer);

    /* Both protocols expect the nodes' data concatenated. */
    AUTO_BUFFER struct buffer data = { 0 };
    while (blobs.size) {
        AUTO_ARENA struct arena arena = { 0 };
        enum message_kind kind;
        const struct pmi_note *note = take_note(&blobs, &arena, &kind);
        if (!note) {
            pmi_abort(pmi, 1, "another node's part of a fence cannot be read");
            return;
        }
        if (kind != pmi->fence_kind) {
            abort_for_mixing(pmi);
            return;
        }
        buffer_append(&data, note->data.data, note->data.size);
    }

    struct error err;
    if (pmi->fence_kind == MSG_PMIX_FENCE)
        finish_pmix_fence(pmi, buffer_bytes(&data));
    else if (pmi_server_merge(pmi->server, buffer_bytes(&data), &err))
        pmi_server_release(pmi->server);
    else
        pmi_abort(pmi, 1, "%s", err.text);
}

void pmi_receive(struct pmi *pmi, struct bytes blob)
{
    AUTO_ARENA struct arena arena = { 0 };
    enum message_kind kind;
    const struct pmi_note *note = take_note(&blob, &arena, &kind);
    if (note && kind == MSG_PMI_WAITING) {
        pmi->rank_states.fence_awaited = MAX(pmi->rank_states.fence_awaited, note->call);
        review_rank_states(pmi);
    } else if (note) {
        pmix_listener_deliver(pmi, kind, note);
    }
}

bool pmi_make_scratch(struct pmi *pmi, struct error *err)
{
    pmi->has_scratch = pmi->has_scratch || mkdir(pmi->world.scratch, 0700) == 0;
    return pmi->has_scratch || error_errno(err, "cannot make %s for the ranks' files", pmi->world.scratch);
}

struct pmi *pmi_open(struct event_base *base, const struct pmi_step *step, const struct pmi_tree *tree,
                     struct error *err)
{
    struct pmi *pmi = xmalloc(sizeof *pmi);
    *pmi = (struct pmi){ .base = base, .tree = *tree, .mode = step->mode, .nonce = step->nonce };
    AUTO_FREE char *name =
        xasprintf("rota.%" PRIu64 ".%u.%u.%016" PRIx64, step->job, step->attempt, step->step, step->nonce);
    struct pmi_world world = { name,       step->nodes,   step->node_of_rank,
                               step->node, step->scratch, step->has_container };
    pmi->world = *(struct pmi_world *)record_copy(&pmi->arena, &pmi_world_type, &world);
    u32_vector ranks = pmi_mapping_ranks_on(&pmi->arena, &world.node_of_rank, world.node);
    pmi->rank_states = rank_states_make(&pmi->arena, &ranks);
    pmi->fence_timer = timer_new(base, on_slow_fence, pmi);

    bool automatic = step->mode == MPI_MODE_AUTO;
    if (step->mode == MPI_MODE_PMI2 || automatic)
        pmi_sockets_start(pmi);
    if ((step->mode == MPI_MODE_PMIX || automatic) && !pmix_listener_open(pmi, err)) {
        pmi_close(pmi);
        return NULL;
    }
    return pmi;
}

void pmi_close(struct pmi *pmi)
{
    if (!pmi)
        return;
    pmi_sockets_stop(pmi);
    pmix_listener_close(pmi);
    timer_free(pmi->fence_timer);
    arena_free(&pmi->arena);
    free(pmi);
}
