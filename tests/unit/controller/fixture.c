#include "controller/fixture.h"

#include "base/text.h"
#include "controller/loop/open_commit.h"
#include "controller/loop/persistence.h"
#include "store/database.h"

#include <event2/event.h>
#include <poll.h>
#include <sys/socket.h>

static struct fixture *fixture_of(struct controller *controller)
{
    return CONTAINER_OF(controller, struct fixture, controller);
}

static bool load_core(struct controller *controller, struct config *config, struct error *err)
{
    return persistence_load(controller->store, config, controller->epoch, clock_wall_ms(), &controller->core,
                            err);
}

static void on_collected(struct controller *controller, struct changes *changes)
{
    (void)controller, (void)changes;
}

static void on_durable(struct controller *controller, const struct changes *changes)
{
    (void)changes;
    fixture_of(controller)->durable_count++;
}

static void on_undelivered(struct controller *controller, const struct effect *effect)
{
    (void)controller, (void)effect;
    fail_msg("no job starts in these tests, so no effect is for a node");
}

static bool on_lost(struct controller *controller, struct error *err)
{
    fixture_of(controller)->lost_count++;
    return load_core(controller, core_free(controller->core), err);
}

static void on_recovered(struct controller *controller)
{
    fixture_of(controller)->recovered_count++;
}

static void forget_peer(struct peer *peer)
{
    (void)peer;
}

static bool read_config(void *context, const char *path, struct buffer *out, struct error *err)
{
    (void)context, (void)err;
    if (text_list_has("gres.conf,cgroup.conf", path))
        return true;
    buffer_add(out, "NodeName=n1 CPUs=1\n");
    return true;
}

void fixture_open(struct fixture *f)
{
    static const struct commit_hooks hooks = { on_collected, on_durable, on_undelivered, on_lost,
                                               on_recovered };
    struct error err;
    *f = (struct fixture){ .controller = {
                               .base = event_base_new(),
                               .store = store_open(&(struct store_place){ .path = ":memory:" }, &err) } };
    sem_init(&f->gate_reached, 0, 0);
    sem_init(&f->gate_opened, 0, 0);
    struct controller *controller = &f->controller;
    struct config *config = config_load("test.conf", &(struct config_source){ .read = read_config }, &err);
    if (!config || !controller->store || !store_lead(controller->store, &controller->epoch, &err) ||
        !load_core(controller, config, &err))
        fail_msg("%s", err.text);
    loop_open(controller, &hooks, forget_peer);
    pass_until(f, commits_idle(controller) && !core_has_changes(controller->core));
    f->durable_count = 0;
}

void fixture_close(struct fixture *f)
{
    struct controller *controller = &f->controller;
    loop_stop(controller);
    loop_close(controller);
    config_free(core_free(controller->core));
    store_close(controller->store);
    link_free_loop(controller->base);
}

void fixture_pass(struct fixture *f)
{
    loop_begin_pass(&f->controller);
    loop_end_pass(&f->controller);
    event_base_loop(f->controller.base, EVLOOP_NONBLOCK);
}

/* A read that blocks the store's thread. Reads come after the commit's writes, in the order in which they
 * were added. */
struct gate {
    struct store_read store_read;
    struct fixture *fixture;
};

static bool wait_at_gate(struct store_read *store_read, struct store *store, struct error *err)
{
    (void)store, (void)err;
    struct fixture *f = ((struct gate *)store_read)->fixture;
    sem_post(&f->gate_reached);
    sem_wait(&f->gate_opened);
    return true;
}

static bool use_nothing(struct store_read *store_read, struct peer *nobody)
{
    (void)store_read, (void)nobody;
    return false;
}

void fixture_hold_commit(struct fixture *f)
{
    struct gate *gate = (struct gate *)open_commit_add_read(&f->controller, 0, sizeof *gate);
    gate->store_read.read = wait_at_gate;
    gate->store_read.use = use_nothing;
    gate->fixture = f;
    pass_until(f, sem_trywait(&f->gate_reached) == 0);
}

void fixture_release_commit(struct fixture *f)
{
    sem_post(&f->gate_opened);
}

void fixture_spoil_commit(struct fixture *f)
{
    batch_add(open_commit_batch(&f->controller), PLAIN_STATEMENT("DELETE FROM no_such_table"));
}

uint64_t fixture_submit(struct fixture *f)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct submission submission = { .spec = { .name = "job", .work_dir = "/" } };
    struct admission admission;
    struct error err;
    if (!core_submit(f->controller.core, clock_wall_ms(), &(struct caller){ .is_operator = true },
                     &submission, &(struct ended_jobs){ 0 }, false, &arena, &admission, &err))
        fail_msg("%s", err.text);
    return admission.id;
}

bool fixture_store_has_job(struct fixture *f, uint64_t id)
{
    struct error err;
    struct controller copy = { .store = f->controller.store, .epoch = f->controller.epoch };
    assert_true(load_core(
        &copy, config_load("test.conf", &(struct config_source){ .read = read_config }, &err), &err));
    bool is_stored = core_is_live(copy.core, id);
    config_free(core_free(copy.core));
    return is_stored;
}

static void on_message(void *peer, const struct message *message)
{
    (void)peer, (void)message;
    fail_msg("the tests hand requests to the loop directly, and send none");
}

static void on_close(void *peer, const struct error *cause)
{
    (void)cause;
    peer_close(peer);
}

struct command fixture_connect(struct fixture *f, uint32_t uid)
{
    static const struct link_handlers handlers = { on_message, on_close };
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    struct peer *peer = peer_new(&f->controller);
    peer->link = link_new(f->controller.base, fds[0], &handlers, peer);
    peer->caller.uid = peer->sender_uid = uid;
    peer_count_as_command(peer);
    return (struct command){ fds[1], peer->id };
}

struct peer *fixture_peer(struct fixture *f, struct command command)
{
    return peers_find(&f->controller, command.peer);
}

bool command_has_answer(struct command command)
{
    return poll(&(struct pollfd){ command.fd, POLLIN }, 1, 0) > 0;
}

enum error_code command_take_answer(struct command command)
{
    AUTO_ARENA struct arena arena = { 0 };
    char frame[4096];
    struct frame_header header = { 0 };
    struct message message;
    struct error err;
    ssize_t size = recv(command.fd, frame, sizeof frame, MSG_DONTWAIT);
    assert_true(size >= FRAME_HEADER_BYTES && message_read_header(frame, &header, &err));
    assert_int_equal(size, FRAME_HEADER_BYTES + header.body_size); /* Exactly one answer has come. */
    assert_true(message_decode(header.kind, (struct bytes){ frame + FRAME_HEADER_BYTES, header.body_size },
                               &arena, &message, &err));
    return message_expect(&message, MSG_DONE, &err) ? ERR_NONE : err.code;
}
