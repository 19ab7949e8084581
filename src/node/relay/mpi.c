/* This file carries MPI's messages over the tree. A fence gathers every node's blob at the root and sends all
 * of the blobs back down. A routed message takes the only path between two nodes. */
#include "node/relay/state.h"

#include "model/container_spec.h"
#include "node/common/step_keys.h"
#include "node/pmi/pmi.h"
#include "os/files.h"
#include "wire/polled_link.h"
#include "wire/timer.h"

#include <errno.h>
#include <string.h>

enum {
    PIECE_BYTES = 1024 * 1024
};

static void gather(struct gathering *gathering, const struct fence_piece *piece)
{
    buffer_append(&gathering->blobs, piece->data.data, piece->data.size);
    gathering->is_whole = piece->is_last;
}

static void spread(struct relay *relay, const struct fence_piece *piece)
{
    vector_each (branch, &relay->branches) {
        if (!branch->is_shepherd)
            branch_send(branch, MSG_FENCE_PIECE, piece);
    }
    gather(&relay->fence, piece);
    if (!piece->is_last)
        return;
    AUTO_BUFFER struct buffer blobs = relay->fence.blobs;
    relay->fence = (struct gathering){ 0 };
    pmi_fence_done(relay->pmi, buffer_bytes(&blobs));
}

static void send_on(struct relay *relay, const struct fence_piece *piece)
{
    if (relay->node)
        link_send(relay->above, MSG_FENCE_PIECE, piece);
    else
        spread(relay, piece);
}

static void on_fence_due(void *context)
{
    struct relay *relay = context;
    vector_each (branch, &relay->branches) {
        if (!branch->fence.is_whole)
            return;
    }
    AUTO_BUFFER struct buffer all = { 0 };
    vector_each (branch, &relay->branches) {
        buffer_append(&all, branch->fence.blobs.data, branch->fence.blobs.size);
        buffer_free(&branch->fence.blobs);
        branch->fence.is_whole = false;
    }
    size_t sent = 0;
    do {
        struct bytes data = { buffer_text(&all) + sent, MIN(all.size - sent, PIECE_BYTES) };
        sent += data.size;
        send_on(relay, &(struct fence_piece){ data, sent == all.size });
    } while (sent < all.size);
}

/* The fence is completed from the event loop, because PMI must not be called back from inside its own
 * call. */
static void take_piece(struct branch *from, const struct fence_piece *piece)
{
    gather(&from->fence, piece);
    if (piece->is_last)
        timer_now(from->relay->fence_due);
}

static void on_fence(void *context, struct bytes blob)
{
    struct relay *relay = context;
    vector_each (branch, &relay->branches) {
        if (branch->is_shepherd)
            take_piece(branch, &(struct fence_piece){ blob, true });
    }
}

static void on_send(void *context, uint32_t node, struct bytes blob)
{
    struct relay *relay = context;
    vector_each (branch, &relay->branches) {
        if (!branch->is_shepherd && branch_leads_to(branch, node)) {
            branch_send(branch, MSG_PMI_ROUTED, &(struct pmi_routed){ node, blob });
            return;
        }
    }
    if (!tree_contains(relay->node, node))
        link_send(relay->above, MSG_PMI_ROUTED, &(struct pmi_routed){ node, blob });
}

static void on_abort(void *context, int exit_code, const char *reason)
{
    relay_fault(context, &(struct step_fault){ reason, (uint32_t)exit_code, STOP_CANCEL });
}

static void take_routed(struct relay *relay, const struct pmi_routed *routed)
{
    if (routed->node == relay->node)
        pmi_receive(relay->pmi, routed->blob);
    else
        on_send(relay, routed->node, routed->blob);
}

void mpi_take(struct relay *relay, struct branch *from, const struct message *message)
{
    if (!relay->pmi)
        return;
    if (message->kind == MSG_PMI_ROUTED)
        take_routed(relay, message->body);
    else if (from)
        take_piece(from, message->body);
    else
        spread(relay, message->body);
}

bool mpi_open(struct relay *relay, const struct step_launch *launch, struct error *err)
{
    const struct job_step *step = &relay->ticket->step;
    if (launch->mpi == MPI_MODE_NONE)
        return true;
    relay->mpi_scratch = pmi_scratch_choose(&relay->arena);
    relay->fence_due = timer_new(relay->base, on_fence_due, relay);
    struct pmi_step world = { launch->mpi,
                              step->job,
                              step->attempt,
                              step->id,
                              .node_of_rank = relay->node_of_rank,
                              .node = relay->node,
                              .scratch = relay->mpi_scratch,
                              .has_container = container_spec_is_wanted(&launch->context.environment) };
    memcpy(&world.nonce, step_key_for(&relay->arena, relay->grant->key, STEP_KEY_NONCE).data,
           sizeof world.nonce);
    vector_each (alloc, &step->node_allocs)
        arena_push(&relay->arena, &world.nodes, alloc->node);
    relay->pmi = pmi_open(relay->base, &world, &(struct pmi_tree){ relay, on_fence, on_send, on_abort }, err);
    return relay->pmi;
}

static bool send_provision(struct polled_link *shepherd, const struct task_provision *provision, int fd,
                           struct error *err)
{
    if (fd < 0)
        polled_link_send(shepherd, MSG_TASK_PROVISION, provision);
    while (fd >= 0 && !polled_link_send_with_descriptor(shepherd, MSG_TASK_PROVISION, provision, fd)) {
        if (errno != EAGAIN)
            return error_errno(err, "cannot pass on the socket of task %u", provision->rank);
        poll(&(struct pollfd){ shepherd->fd, POLLOUT, 0 }, 1, -1);
    }
    polled_link_drain(shepherd);
    return true;
}

bool mpi_provide(struct relay *relay, int shepherd_fd, struct error *err)
{
    struct polled_link shepherd = { .fd = shepherd_fd };
    bool provided = true;
    for (uint32_t rank = 0; relay->pmi && provided && rank < relay->node_of_rank.count; rank++) {
        if (relay->node_of_rank.items[rank] != relay->node)
            continue;
        AUTO_ARENA struct arena arena = { 0 };
        struct pmi_task task = { .fd = -1 };
        provided = pmi_prepare_task(relay->pmi, rank, &arena, &task, err) &&
                   send_provision(&shepherd,
                                  &(struct task_provision){ rank, task.fd >= 0, task.variables, task.defaults,
                                                            relay->mpi_scratch },
                                  task.fd, err);
        fd_close(&task.fd);
    }
    buffer_free(&shepherd.output);
    return provided;
}

void mpi_note_exit(struct relay *relay, const struct task_exit *exit)
{
    if (relay->pmi)
        pmi_task_exited(relay->pmi, exit->rank, exit->wait_status);
}

void mpi_close(struct relay *relay)
{
    pmi_close(relay->pmi);
    timer_free(relay->fence_due);
    buffer_free(&relay->fence.blobs);
}
