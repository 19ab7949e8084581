/* rota-pmix LINK_FD DOOR_FD UID GID. A relay starts it, and it ends when the relay hangs up. */
#include "node/pmi/pmi.h"
#include "node/pmi/pmix/parts.h"
#include "wire/channel.h"

#include <errno.h>
#include <grp.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static struct channel relay;
static pthread_mutex_t sending = PTHREAD_MUTEX_INITIALIZER;

void relay_send(enum message_kind kind, const struct pmi_note *note)
{
    struct error err;
    pthread_mutex_lock(&sending);
    if (!channel_send(&relay, kind, note, &err))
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
    relay_send(MSG_PMIX_FAILED, &(struct pmi_note){ .data = { text, strlen(text) } });
    _exit(1);
}

/* The library reads whatever the ranks send, so it gets no more rights than they have. */
static void become(uint32_t uid, uint32_t gid)
{
    if (geteuid() == 0 && uid != 0 && (setgroups(0, NULL) < 0 || setgid(gid) < 0 || setuid(uid) < 0))
        fail("cannot become user %u: %s", uid, strerror(errno));
}

/* Each rank takes three descriptors: the library's, and the proxy's two. */
static void allow_many_files(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

/* rota may itself be running under another launcher. */
static void forget_outer_launcher(struct arena *arena)
{
    string_vector names = { 0 };
    for (char **entry = environ; *entry; entry++) {
        if (pmi_variable_is_stale(*entry))
            arena_push(arena, &names, arena_copy(arena, *entry, strcspn(*entry, "=")));
    }
    vector_each (name, &names)
        unsetenv(*name);
}

int main(int argc, char **argv)
{
    uint32_t link_fd, door_fd, uid, gid;
    if (argc != 5 || !number_parse_u32(argv[1], &link_fd) || !number_parse_u32(argv[2], &door_fd) ||
        !number_parse_u32(argv[3], &uid) || !number_parse_u32(argv[4], &gid)) {
        fputs("rota-pmix is started by srun, and is of no use by hand\n", stderr);
        return 2;
    }
    relay.fd = (int)link_fd;
    struct arena lasting = { 0 };
    struct message message;
    struct error err;
    allow_many_files();
    become(uid, gid);
    forget_outer_launcher(&lasting);
    if (!channel_receive(&relay, CHANNEL_NO_TIMEOUT, &lasting, &message, &err) ||
        !message_expect(&message, MSG_PMIX_WORLD, &err))
        fail("%s", err.text);

    const struct pmi_world *world = message.body;
    pmix_server_module_t upcalls = calls_start(world);
    if (world->node_of_rank.count == 1) {
        int caller = alone_fork_for_caller(relay.fd, (int)door_fd);
        proxy_carry(caller, server_start(world, &upcalls, gid));
        _exit(0);
    }
    proxy_start((int)door_fd, server_start(world, &upcalls, gid));
    for (;;) {
        AUTO_ARENA struct arena arena = { 0 };
        if (!channel_receive(&relay, CHANNEL_NO_TIMEOUT, &arena, &message, &err))
            _exit(0); /* All that the library would tidy up is in the scratch folder. */
        if (message.body && message_codec(message.kind)->type == &pmi_note_type)
            calls_on_note(message.kind, message.body);
    }
}
