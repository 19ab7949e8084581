#include "node/pmi/address.h"

#include "base/number.h"
#include "os/files.h"

#include <errno.h>
#include <netinet/in.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

int pmix_address_listen(uint16_t *port)
{
    struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
    socklen_t size = sizeof address;
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, size) < 0 || listen(fd, SOMAXCONN) < 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) < 0)
        fd_close(&fd);
    *port = ntohs(address.sin_port);
    return fd;
}

/* PMIx_server_setup_fork would set these variables, but it needs a running server. The variables are what
 * lets ranks and servers of different releases work together, so the library cannot change them. */
void pmix_address_tell(const struct pmix_address *address, uint32_t rank, struct arena *arena,
                       string_vector *variables)
{
    static const char *const generations[] = { "2", "21", "3", "4", "41" };
    arena_push(arena, variables, arena_printf(arena, "PMIX_NAMESPACE=%s", address->name));
    arena_push(arena, variables, arena_printf(arena, "PMIX_RANK=%u", rank));
    arena_push(arena, variables, arena_printf(arena, "PMIX_HOSTNAME=%s", address->host));
    arena_push(arena, variables, "PMIX_SECURITY_MODE=native");
    arena_push(arena, variables, "PMIX_GDS_MODULE=" PMIX_STORE_NAME);
    for (size_t i = 0; i < COUNT_OF(generations); i++)
        arena_push(arena, variables,
                   arena_printf(arena, "PMIX_SERVER_URI%s=" PMIX_SERVER_NAME ".%u;tcp4://127.0.0.1:%u",
                                generations[i], address->node, address->port));
}

struct short_text pmi_random_text(void)
{
    uint64_t random = (uint64_t)getpid();
    TEMP_FAILURE_RETRY(getrandom(&random, sizeof random, 0));
    return short_text_printf("%016" PRIx64, random);
}
