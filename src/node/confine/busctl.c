#include "node/confine/busctl.h"

#include "base/size.h"
#include "base/text.h"
#include "os/files.h"
#include "os/spawn.h"

#include <fcntl.h>
#include <unistd.h>

bool busctl_run(const char *arguments, struct buffer *answer)
{
    int ends[2];
    if (access("/run/systemd/system", F_OK) < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return false;
    AUTO_CLOSE int reader = ends[0];
    AUTO_ARENA struct arena arena = { 0 };
    string_vector command = text_split(&arena, arena_printf(&arena, "busctl --timeout=5 %s", arguments), " ");
    arena_push(&arena, &command, NULL);

    pid_t child =
        spawn(&(struct spawn){ command.items, SPAWN_FDS(SPAWN_INHERIT, ends[1]) }, &(struct error){ 0 });
    close(ends[1]);
    AUTO_BUFFER struct buffer unwanted = { 0 };
    fd_read_all(reader, "busctl's answer", MIB, answer ? answer : &unwanted, &(struct error){ 0 });
    int status = -1;
    return child > 0 && spawn_await(child, SPAWN_NO_TIMEOUT, &status) && status == 0;
}
