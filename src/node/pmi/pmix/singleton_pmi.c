/* This file serves PMI-1 to MPICH in a step of one task, at the same listener as PMIx. Older releases of
 * MPICH would run with no launcher, but MPICH 5 refuses to do so once it has seen PMIx's variables. */
#include "node/pmi/pmix/parts.h"

#include "base/text.h"
#include "node/pmi/server.h"
#include "os/files.h"

#include <sys/socket.h>
#include <unistd.h>

bool singleton_speaks_pmi(int fd)
{
    static const char greeting[] = "cmd=";
    char start[sizeof greeting] = "";
    recv(fd, start, sizeof greeting - 1, MSG_PEEK | MSG_WAITALL);
    return text_equal(start, greeting);
}

struct caller {
    int fd;
    bool is_fenced, has_aborted;
};

static void reply(void *context, size_t local, struct bytes text)
{
    (void)local;
    fd_write_all(((struct caller *)context)->fd, text.data, text.size);
}

static void set_inside(void *context, size_t local, bool inside)
{
    (void)context, (void)local, (void)inside;
}

static void fence(void *context, struct bytes unshared)
{
    (void)unshared;
    ((struct caller *)context)->is_fenced = true;
}

/* The rank exits with the code by itself, once the server has hung up. */
static void abort_world(void *context, size_t local, int exit_code, const char *message)
{
    (void)local, (void)exit_code, (void)message;
    ((struct caller *)context)->has_aborted = true;
}

void singleton_serve_pmi(int fd, const struct pmi_world *world)
{
    struct caller caller = { fd };
    struct pmi_server *server =
        pmi_server_new(world, &(struct pmi_effects){ &caller, reply, set_inside, fence, abort_world });
    char input[4096];
    for (ssize_t size; !caller.has_aborted && (size = read(fd, input, sizeof input)) > 0;) {
        if (!pmi_server_feed(server, 0, (struct bytes){ input, (size_t)size }, &(struct error){ 0 }))
            break;
        if (caller.is_fenced)
            pmi_server_release(server);
        caller.is_fenced = false;
    }
    pmi_server_free(server);
}
