#include "uplink/leader_proxy.h"

#include "cluster/leader_mark.h"
#include "os/files.h"
#include "os/log.h"
#include "wire/unix_socket.h"

static bool answer_nothing(void *context, struct link *command, uint32_t uid, const struct message *request)
{
    (void)context, (void)command, (void)uid, (void)request;
    return false;
}

static void explain_timeout(void *context, struct error *why)
{
    (void)context;
    error_fill(why, ERR_NO_CLUSTER, "no controller can be reached; `rota up` starts this host's again");
}

static bool is_served(const char *path)
{
    AUTO_CLOSE int fd = unix_socket_connect_now(path, &(struct error){ 0 });
    return fd >= 0;
}

void leader_proxy_follow(struct command_proxy **proxy, struct event_base *base, const struct uplink *uplink,
                         const char *dir, uint64_t epoch)
{
    static const struct command_proxy_handlers handlers = { answer_nothing, explain_timeout };
    AUTO_ARENA struct arena arena = { 0 };
    const char *path = leader_mark_relay_path(&arena, dir);
    if (!is_served(path)) {
        struct error err;
        int fd = unix_socket_listen(path, 0666, &err);
        command_proxy_close(*proxy);
        *proxy =
            fd < 0 ? NULL : command_proxy_open(base, fd, uplink, COMMAND_PROXY_TIMEOUT_S, &handlers, NULL);
        if (fd < 0)
            log_warning("commands here will need this host's controller: %s", err.text);
    }
    leader_mark_supersede(dir, epoch);
}
