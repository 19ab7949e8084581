#include "wire/step_address.h"

#include "base/number.h"
#include "base/text.h"
#include "os/files.h"
#include "wire/unix_socket.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *own_place(void)
{
    static char place[64];
    if (*place)
        return place;
    char boot_id[37] = "";
    struct stat network = { 0 };
    AUTO_CLOSE int fd = open("/proc/sys/kernel/random/boot_id", O_RDONLY | O_CLOEXEC);
    if (read(fd, boot_id, sizeof boot_id - 1) < 0)
        *boot_id = '\0';
    stat("/proc/self/ns/net", &network);
    snprintf(place, sizeof place, "%s/%ju", boot_id, (uintmax_t)network.st_ino);
    return place;
}

const char *step_address_format(struct arena *arena, const char *host, uint16_t port, const char *path)
{
    return arena_printf(arena, "%s %s %u %s", own_place(), text_or(host, "-"), port, path);
}

bool step_address_parse(struct arena *arena, const char *text, struct step_address *address,
                        struct error *err)
{
    char *path = arena_strdup(arena, text);
    const char *place = strsep(&path, " "), *host = strsep(&path, " "), *port_text = strsep(&path, " ");
    uint32_t port;
    if (!path || !number_parse_u32(port_text, &port) || port > UINT16_MAX)
        return error_set(err, ERR_PROTOCOL, "its agent gave no address for steps; upgrade or restart it");
    *address = (struct step_address){ text_equal(place, own_place()), text_equal(host, "-") ? NULL : host,
                                      (uint16_t)port, path };
    return true;
}

int step_address_connect_here(const struct step_address *address, struct error *err)
{
    struct credentials peer;
    int fd = unix_socket_connect(address->path, err);
    if (fd < 0)
        return -1;
    if (unix_socket_peer(fd, NULL, &peer, err)) {
        if (peer.uid == 0 || peer.uid == geteuid() || geteuid() == 0)
            return fd;
        error_fill(err, ERR_PERMISSION, "%s belongs to uid %u, which cannot run your steps", address->path,
                   peer.uid);
    }
    close(fd);
    return -1;
}
