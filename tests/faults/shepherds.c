/* Simulated shepherds, whose processes are only an amount of work. The real deadlines.c says when that work
 * may go on.
 */
#include "world.h"

#include "os/clock.h"

uint32_t exit_code_of(uint64_t job)
{
    return job % 5 == 0 ? 3 : 0;
}

static void end(struct shepherd *shepherd)
{
    struct run_exit exit = { shepherd->assignment->run, shepherd->assignment->epoch,
                             shepherd->deadlines.stop };
    exit.stop = shepherd->started ? exit.stop : shepherd->deadlines.desired.stop;
    exit.outcome.exit_code = exit_code_of(exit.run.job);
    shepherd->end = record_copy(&world.arena, &run_progress_type,
                                &(struct run_progress){ .exit = &exit, .ended_ms = clock_wall_ms() });
    shepherd->active = false;
    trace("job %" PRIu64 " attempt %u ends on %s, stop %u", exit.run.job, exit.run.attempt,
          shepherd->node->name, exit.stop);
}

static void start_if_free(struct shepherd *shepherd)
{
    if (shepherd->deadlines.desired.stop) {
        end(shepherd);
    } else if (!deadlines_holds_back(&shepherd->deadlines, world.now_ms)) {
        shepherd->started = shepherd->active = true;
        deadlines_start(&shepherd->deadlines, world.now_ms);
        rules_check_start(shepherd);
    }
}

static void advance(struct shepherd *shepherd)
{
    struct deadlines *deadlines = &shepherd->deadlines;
    shepherd->work_left_ms -= shepherd->active ? world.now_ms - shepherd->checked_ms : 0;
    shepherd->checked_ms = world.now_ms;
    if (!shepherd->launch || shepherd->end)
        return;
    deadlines_lease(deadlines, (struct maybe){ shepherd->launch->job.requeueable, shepherd->lease_until_ms },
                    world.now_ms);
    if (!shepherd->started)
        start_if_free(shepherd);
    else if (shepherd->work_left_ms <= 0 && has_script(shepherd->launch))
        end(shepherd);
    for (enum due_action action;
         shepherd->started && !shepherd->end && (action = deadlines_take_action(deadlines, world.now_ms));) {
        shepherd->active = action != DUE_FREEZE;
        if (action == DUE_KILL || (action == DUE_TERMINATE && !shepherd->ignores_sigterm))
            end(shepherd);
    }
}

void shepherds_advance(struct sim_node *node)
{
    list_each (link, &node->shepherds) {
        struct shepherd *shepherd = CONTAINER_OF(link, struct shepherd, link);
        advance(shepherd);
        if (shepherd->end && !shepherd->reported && node->runs) {
            shepherd->reported = true;
            node->shepherds_handlers->on_end(node->shepherds_context, shepherd->end);
        }
    }
}

struct shepherds *shepherds_open(struct event_base *base, const struct spool *spool, const char *boot_id,
                                 const struct shepherds_handlers *handlers, void *context, struct error *err)
{
    (void)spool, (void)boot_id, (void)err;
    struct sim_node *node = (struct sim_node *)base;
    node->shepherds_handlers = handlers;
    node->shepherds_context = context;
    list_each (link, &node->shepherds) {
        struct shepherd *shepherd = CONTAINER_OF(link, struct shepherd, link);
        shepherd->reported = false;
        handlers->on_found(context, shepherd->assignment, shepherd);
    }
    return (struct shepherds *)node;
}

void shepherds_configure(struct shepherds *shepherds, struct bytes welcome)
{
    ((struct sim_node *)shepherds)->welcome =
        codec_decode(message_codec(MSG_WELCOME), welcome, &world.arena, NULL);
}

void shepherds_renew(struct shepherds *shepherds, const struct lease *lease)
{
    struct sim_node *node = (struct sim_node *)shepherds;
    node->lease_until_ms = lease->until_ms;
    list_each (link, &node->shepherds) {
        struct shepherd *shepherd = CONTAINER_OF(link, struct shepherd, link);
        shepherd->lease_until_ms = MAX(shepherd->lease_until_ms, lease->until_ms);
    }
}

struct shepherd *shepherds_assign(struct shepherds *shepherds, const struct run_assignment *run,
                                  struct bytes launch, struct error *err)
{
    struct sim_node *node = (struct sim_node *)shepherds;
    if (has_fault(FAULT_AGENT) && !draw(10)) {
        error_fill(err, ERR_SYSTEM, "the machine cannot start a process just now");
        return NULL;
    }
    struct shepherd *shepherd = arena_new(&world.arena, struct shepherd);
    *shepherd =
        (struct shepherd){ .node = node,
                           .assignment = record_copy(&world.arena, &run_assignment_type, run),
                           .kept_launch = codec_decode(message_codec(MSG_LAUNCH),
                                                       (struct bytes){ launch.data + FRAME_HEADER_BYTES,
                                                                       launch.size - FRAME_HEADER_BYTES },
                                                       &world.arena, NULL),
                           .deadlines.kill_wait_s = node->welcome->kill_wait_s,
                           .lease_until_ms = node->lease_until_ms,
                           .work_left_ms = draw(3) ? draw(3000) : draw(40000),
                           .ignores_sigterm = !draw(3) };
    list_append(&node->shepherds, &shepherd->link);
    return shepherd;
}

const struct launch *shepherds_read_launch(const struct shepherd *shepherd, struct arena *arena)
{
    (void)arena;
    return shepherd->kept_launch;
}

void shepherds_send(struct shepherd *shepherd, struct bytes frames)
{
    struct frame_header header;
    for (size_t done = 0; done < frames.size; done += FRAME_HEADER_BYTES + header.body_size) {
        message_read_header(frames.data + done, &header, &(struct error){ 0 });
        struct bytes encoded = { frames.data + done + FRAME_HEADER_BYTES, header.body_size };
        const void *body = codec_decode(message_codec(header.kind), encoded, &world.arena, NULL);
        if (header.kind == MSG_LAUNCH)
            shepherd->launch = body;
        if (header.kind == MSG_DESIRED_STATE)
            shepherd->given_up |= ((const struct desired_state *)body)->stop == STOP_NODE_LOST;
        if (header.kind == MSG_LAUNCH || header.kind == MSG_DESIRED_STATE)
            deadlines_set_desired(&shepherd->deadlines,
                                  header.kind == MSG_LAUNCH ? &shepherd->launch->desired : body);
    }
}

bool shepherds_admit(struct shepherd *shepherd, const struct step_admission *admission, int fd)
{
    (void)shepherd, (void)admission, (void)fd;
    return false;
}

void shepherds_release(struct shepherd *shepherd)
{
    list_remove(&shepherd->node->shepherds, &shepherd->link);
}

void shepherds_close(struct shepherds *shepherds)
{
    (void)shepherds;
}
