#include "cli/rota/access/forward/peer_owner.h"

#include "os/files.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <sys/socket.h>

struct maybe peer_owner(struct endpoint peer, struct endpoint own)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = { { sizeof question, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST },
                   { AF_INET, IPPROTO_TCP, .idiag_states = UINT32_MAX,
                     .id = { peer.v4.sin_port,
                             own.v4.sin_port,
                             { peer.v4.sin_addr.s_addr },
                             { own.v4.sin_addr.s_addr },
                             .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } } };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    AUTO_CLOSE int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    bool is_answered = fd >= 0 && send(fd, &question, sizeof question, 0) == sizeof question &&
                       recv(fd, &answer, sizeof answer, 0) == sizeof answer &&
                       answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    /* When the connection has gone, the kernel may answer with a listening socket of the same port. */
    bool is_open = is_answered && answer.body.idiag_inode && answer.body.id.idiag_dport == own.v4.sin_port;
    return is_open ? maybe_of(answer.body.idiag_uid) : (struct maybe){ 0 };
}
