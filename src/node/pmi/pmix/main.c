/* rota-pmix is the PMIx server for one node of a step. It is started in one of two ways:
 *
 *     rota-pmix LINK_FD LISTENER_FD   serves a relay's ranks, and ends when the relay hangs up
 *     rota-pmix alone SCRATCH         serves a singleton, with the listener as stdin (singleton.h) */
#include "node/pmi/pmi.h"
#include "node/pmi/pmix/parts.h"
#include "wire/blocking_link.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static struct blocking_link relay = { .fd = -1 };
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;

void relay_send(enum message_kind kind, const struct pmi_note *note)
{
    struct error err;
    pthread_mutex_lock(&sending);
    if (!blocking_link_send(&relay, kind, note, &err))
        _exit(1);
    pthread_mutex_unlock(&sending);
}

void fail(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (relay.fd < 0)
        fprintf(stderr, "rota-pmix: %s\n", text);
    else
        relay_send(MSG_PMIX_FAILED, &(struct pmi_note){ .data = { text, strlen(text) } });
    _exit(1);
}

/* Each rank takes three descriptors: one in the library, and two in the proxy. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* With a rank's variables set, the library would take this process for a client of another server. */
static void forget_ranks_variables(struct arena *arena)
{
    string_vector names = { 0 };
    for (char **entry = environ; *entry; entry++) {
        if (pmi_variable_is_stale(*entry))
            arena_push(arena, &names, arena_copy(arena, *entry, strcspn(*entry, "=")));
    }
    vector_each (name, &names)
        unsetenv(*name);
}

static _Noreturn void serve_relay(int listener_fd)
{
    static struct arena lasting;
    struct message message;
    struct error err;
    allow_many_files();
    forget_ranks_variables(&lasting);
    if (!blocking_link_receive(&relay, BLOCKING_LINK_NO_TIMEOUT, &lasting, &message, &err) ||
        !message_expect(&message, MSG_PMIX_WORLD, &err))
        fail("%s", err.text);

    const struct pmi_world *world = message.body;
    pmix_server_module_t upcalls = calls_start(world, false);
    proxy_start(listener_fd, server_start(world, &upcalls));
    for (;;) {
        AUTO_ARENA struct arena arena = { 0 };
        if (!blocking_link_receive(&relay, BLOCKING_LINK_NO_TIMEOUT, &arena, &message, &err))
            /* The library is not finalized, because all that it would clean up is in the scratch folder. */
            _exit(0);
        if (message.body && message_codec(message.kind)->type == &pmi_note_type)
            calls_on_note(message.kind, message.body);
    }
}

static _Noreturn void serve_singleton_task(const char *scratch, bool has_container)
{
    static struct arena lasting;
    struct pmi_world world = { .name = arena_strdup(&lasting, getenv("PMIX_NAMESPACE")),
                               .scratch = scratch,
                               .has_container = has_container };
    arena_push(&lasting, &world.nodes, arena_strdup(&lasting, getenv("PMIX_HOSTNAME")));
    arena_push(&lasting, &world.node_of_rank, 0);
    if (!world.name || !world.nodes.items[0])
        fail("the task's variables are missing");
    forget_ranks_variables(&lasting);
    if (mkdir(scratch, 0700) < 0)
        fail("cannot make %s: %s", scratch, strerror(errno));

    int caller = singleton_fork_for_caller(STDIN_FILENO);
    if (singleton_speaks_pmi(caller)) {
        singleton_serve_pmi(caller, &world);
        _exit(0);
    }
    pmix_server_module_t upcalls = calls_start(&world, true);
    proxy_carry(caller, server_start(&world, &upcalls));
    _exit(0);
}

int main(int argc, char **argv)
{
    uint32_t link_fd, listener_fd;
    if (argc == 3 && text_list_has("alone,alone-in-container", argv[1]))
        serve_singleton_task(argv[2], !text_equal(argv[1], "alone"));
    if (argc == 3 && number_parse_u32(argv[1], &link_fd) && number_parse_u32(argv[2], &listener_fd)) {
        relay.fd = (int)link_fd;
        serve_relay((int)listener_fd);
    }
    fputs("rota-pmix is started by srun, and is of no use by hand\n", stderr);
    return 2;
}
