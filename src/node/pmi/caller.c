/* Every user of the node can reach a loopback port, and the PMIx library believes whatever identity a caller
 * claims. So this file asks the kernel who owns the other end, as sock_diag(7) describes. */
#include "node/pmi/caller.h"

#include "os/files.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

static bool describe_other_end(int fd, struct inet_diag_msg *description)
{
    struct sockaddr_in ours = { 0 }, theirs = { 0 };
    if (getsockname(fd, (struct sockaddr *)&ours, &(socklen_t){ sizeof ours }) < 0 ||
        getpeername(fd, (struct sockaddr *)&theirs, &(socklen_t){ sizeof theirs }) < 0)
        return false;
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        { .nlmsg_len = sizeof question, .nlmsg_type = SOCK_DIAG_BY_FAMILY, .nlmsg_flags = NLM_F_REQUEST },
        { .sdiag_family = AF_INET,
          .sdiag_protocol = IPPROTO_TCP,
          .idiag_states = ~0U,
          .id = { .idiag_sport = theirs.sin_port,
                  .idiag_dport = ours.sin_port,
                  .idiag_src = { theirs.sin_addr.s_addr },
                  .idiag_dst = { ours.sin_addr.s_addr },
                  .idiag_cookie = { INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE } } },
    };
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer = { 0 };
    AUTO_CLOSE int kernel = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    bool answered = kernel >= 0 && send(kernel, &question, sizeof question, 0) > 0 &&
                    recv(kernel, &answer, sizeof answer, 0) == sizeof answer;
    *description = answer.body;
    return answered && answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
}

bool caller_is_other_user(int fd)
{
    /* A socket that is being closed may show root as its owner. */
    struct inet_diag_msg other;
    return describe_other_end(fd, &other) &&
           (other.idiag_uid != geteuid() || other.idiag_state != TCP_ESTABLISHED);
}
