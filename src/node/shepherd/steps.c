#include "node/shepherd/steps.h"

#include "model/step_layout.h"
#include "node/common/processes.h"
#include "node/step/step.h"
#include "os/clock.h"
#include "os/files.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    LINGER_MS = 2000, /* How long a slow reader of a step's last output may keep an ended job on the node. */
    CLEAN_UP_PAUSE_MS = 100,
};

static struct step_child *find(const struct steps *steps, int64_t id)
{
    vector_each (child, &steps->children) {
        if (child->id.step.value == id)
            return child;
    }
    return NULL;
}

/* Marks a step's id as used, and returns false if it was used already. Ordinary ids and internal ids each
 * count upward, so the two kinds take alternate bits. */
static bool use_id(struct steps *steps, uint32_t id)
{
    size_t bit = (size_t)(id % FIRST_INTERNAL_STEP) * 2 + id / FIRST_INTERNAL_STEP;
    struct buffer *used = &steps->used_ids;
    if (bit / 8 >= used->size)
        buffer_repeat(used, 0, bit / 8 + 1 - used->size);
    unsigned char *byte = (unsigned char *)&used->data[bit / 8], before = *byte;
    *byte |= (unsigned char)(1U << bit % 8);
    return *byte != before;
}

static void report(struct steps *steps, const struct run_exit *exit)
{
    step_ends_add(steps->ends, &(struct run_progress){ exit, clock_wall_ms() });
}

static bool start(struct steps *steps, const struct step_ticket *ticket, int client_fd, struct error *err)
{
    struct step_start start = { steps->place, ticket, .is_held = steps->is_held, .client_fd = client_fd };
    int ends[2];
    if (!step_find_node(&ticket->step, steps->place->spool->node, &start.node))
        return error_set(err, ERR_PROTOCOL, "the step has no tasks there");
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return error_errno(err, "cannot prepare for the step's shepherd");
    start.parent_fd = ends[1];
    pid_t pid = fork();
    if (pid == 0)
        step_become_shepherd(&start);
    fd_close(&ends[1]);
    if (pid < 0) {
        fd_close(&ends[0]);
        return error_errno(err, "cannot fork the step's shepherd");
    }
    confine_exempt(steps->place->confinement, pid);
    struct run_id id = { ticket->step.job, ticket->step.attempt, maybe_of(ticket->step.id) };
    vector_push(&steps->children, (struct step_child){ id, pid, .link.fd = ends[0] });
    return true;
}

static bool admit(struct steps *steps, const struct step_admission *admission, int fd, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const struct step_ticket *ticket = codec_decode(&step_ticket_codec, admission->ticket, &arena, NULL);
    if (!ticket)
        return error_set(err, ERR_PROTOCOL, "the step's ticket is malformed");
    const struct job_step *step = &ticket->step;
    struct step_child *child = find(steps, step->id);
    if (child && !child->has_reported)
        return polled_link_send_with_descriptor(&child->link, MSG_STEP_ADMISSION, admission, fd) ||
               error_set(err, ERR_BUSY, "the step's shepherd is busy; try again");
    if (steps->is_closed || !use_id(steps, step->id)) {
        if (!ticket->attach_only)
            return error_set(err, ERR_JOB_ENDED, "the %s was stopped before its tasks started",
                             steps->is_closed ? "job" : "step");
        polled_link_send_last(fd, MSG_BRANCH_END, NULL);
        return true;
    }
    if (start(steps, ticket, fd, err))
        return true;
    report(steps, &(struct run_exit){ { step->job, step->attempt, maybe_of(step->id) },
                                      ticket->epoch,
                                      .outcome = { EXIT_FAILURE, .failure = err->text } });
    return false;
}

void steps_admit(struct steps *steps, const struct step_admission *admission, int fd)
{
    struct error err;
    if (!admit(steps, admission, fd, &err)) {
        error_prefix(&err, "%s", steps->place->spool->node);
        polled_link_refuse(fd, &err);
    }
}

static void tell(struct steps *steps, struct maybe step, enum message_kind kind, const void *body)
{
    vector_each (child, &steps->children) {
        if (!step.set || step.value == child->id.step.value)
            polled_link_send(&child->link, kind, body);
    }
}

void steps_hold(struct steps *steps, bool is_held)
{
    steps->is_held = is_held;
    tell(steps, (struct maybe){ 0 }, MSG_DESIRED_STATE, &(struct desired_state){ .suspended = is_held });
}

void step_children_signal(struct steps *steps, struct maybe step, uint32_t signal)
{
    tell(steps, step, MSG_STEP_SIGNAL, &(struct step_signal){ signal });
}

void steps_pass_on(struct steps *steps, const struct run_signal *request)
{
    tell(steps, request->run.step, MSG_RUN_SIGNAL, request);
}

/* A frozen step is killed at once, because its tasks must not run again even to save their work. */
void steps_stop_one(struct steps *steps, const struct desired_state *desired)
{
    if (use_id(steps, (uint32_t)desired->run.step.value))
        report(steps, &(struct run_exit){ desired->run, desired->epoch, desired->stop });
    else
        tell(steps, desired->run.step, MSG_STEP_STOP, &(struct step_stop){ desired->stop, steps->is_held });
}

void steps_stop_all(struct steps *steps, enum stop_cause cause, bool at_once)
{
    steps->is_closed = true;
    tell(steps, (struct maybe){ 0 }, MSG_STEP_STOP, &(struct step_stop){ cause, at_once });
}

void steps_watch(const struct steps *steps, pollfd_vector *watched)
{
    vector_each (child, &steps->children)
        vector_push(watched, polled_link_pollfd(&child->link));
}

static void read_child(struct steps *steps, struct step_child *child)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct message message;
    polled_link_flush(&child->link);
    while (polled_link_receive(&child->link, &arena, &message, &(struct error){ 0 }) == POLLED_LINK_MESSAGE) {
        if (message.kind != MSG_RUN_PROGRESS)
            continue;
        child->has_reported = true;
        step_ends_add(steps->ends, message.body);
    }
}

void steps_pump(struct steps *steps, const struct pollfd *polled)
{
    vector_each (child, &steps->children) {
        if ((polled++)->revents)
            read_child(steps, child);
    }
}

static void forget(struct steps *steps, struct step_child *child)
{
    polled_link_close(&child->link);
    *child = steps->children.items[--steps->children.count];
}

bool steps_note_exit(struct steps *steps, pid_t pid)
{
    vector_each (child, &steps->children) {
        if (child->pid != pid)
            continue;
        read_child(steps, child);
        child->pid = 0;
        if (child->has_reported)
            forget(steps, child);
        else
            steps->clean_up_at_ms = maybe_of(0);
        return true;
    }
    return false;
}

static void clean_up_after_killed(struct steps *steps, struct step_child *child)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (processes_kill_strays(spool_run_mark(&arena, steps->place->record_name, child->id), 0)) {
        steps->clean_up_at_ms = maybe_of(clock_steady_ms() + CLEAN_UP_PAUSE_MS);
        return;
    }
    const char *failure =
        arena_printf(&arena, "the step's shepherd on %s was killed", steps->place->spool->node);
    report(steps, &(struct run_exit){ child->id, steps->place->launch->desired.epoch,
                                      .outcome = { EXIT_FAILURE, .failure = failure } });
    forget(steps, child);
}

static bool all_linger(const struct steps *steps)
{
    vector_each (child, &steps->children) {
        if (!child->has_reported)
            return false;
    }
    return steps_remain(steps);
}

struct maybe steps_advance(struct steps *steps)
{
    int64_t now_ms = clock_steady_ms();
    if (now_ms >= maybe_or(steps->clean_up_at_ms, INT64_MAX)) {
        steps->clean_up_at_ms.set = false;
        for (size_t i = steps->children.count; i-- > 0;) {
            if (!steps->children.items[i].pid)
                clean_up_after_killed(steps, &steps->children.items[i]);
        }
    }
    if (steps->is_closed && !steps->disconnect_at_ms.set && all_linger(steps))
        steps->disconnect_at_ms = maybe_of(now_ms + LINGER_MS);
    if (now_ms >= maybe_or(steps->disconnect_at_ms, INT64_MAX)) {
        steps->disconnect_at_ms.set = false;
        vector_each (child, &steps->children)
            polled_link_close(&child->link);
    }
    return maybe_min(steps->clean_up_at_ms, steps->disconnect_at_ms);
}

bool steps_remain(const struct steps *steps)
{
    return steps->children.count;
}

void steps_free(struct steps *steps)
{
    vector_free(&steps->children);
    buffer_free(&steps->used_ids);
}
