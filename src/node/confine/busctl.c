#include "node/confine/busctl.h"

#include "base/size.h"
#include "base/text.h"
#include "os/files.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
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

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t child;
    bool started = posix_spawnp(&child, "busctl", &actions, NULL, (char *const *)command.items, environ) == 0;
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    AUTO_BUFFER struct buffer unwanted = { 0 };
    fd_read_all(reader, "busctl's answer", MIB, answer ? answer : &unwanted, &(struct error){ 0 });
    int status;
    return started && waitpid(child, &status, 0) == child && status == 0;
}
