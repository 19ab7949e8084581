/* rota-tunnel runs as a step of a job, and serves its own stdin and stdout: with sshd for an ssh client, or
 * with connections to one of the node's ports for `rota forward`. */
#include "base/number.h"
#include "base/text.h"
#include "node/tunnel/port.h"
#include "node/tunnel/sshd.h"

#include <stdio.h>

int main(int count, char **words)
{
    struct error err;
    uint32_t number;
    bool has_number = count == 3 && number_parse_u32(words[2], &number), served;
    if (count == 2 && text_equal(words[1], "ssh"))
        served = sshd_serve(&err);
    else if (has_number && text_equal(words[1], "session"))
        served = sshd_become_session((pid_t)number, &err);
    else if (has_number && text_equal(words[1], "port"))
        served = port_serve((uint16_t)number, &err);
    else
        served = error_set(&err, ERR_SYNTAX, "this program is run by `rota connect`");
    if (!served)
        fprintf(stderr, "rota: error: %s\n", err.text);
    return !served;
}
