#include "node/agent/reboot.h"

#include "node/common/site_script.h"
#include "os/log.h"
#include "os/spawn.h"

#include <unistd.h>

void reboot_if_asked(const struct agent_welcome *welcome, const struct spool *spool, int64_t *done_for_ms)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector words = text_split(&arena, welcome->reboot_command, " \t");
    if (!words.count || welcome->reboot_issued_ms == *done_for_ms)
        return;
    *done_for_ms = welcome->reboot_issued_ms;
    arena_push(&arena, &words, NULL);
    struct variables variables = { .arena = &arena };
    site_script_add_variables(&variables, spool);
    log_info("rebooting with %s", welcome->reboot_command);
    struct error err;
    if (spawn(&(struct spawn){ words.items, variables_finish(&variables),
                               SPAWN_FDS(SPAWN_DEV_NULL, STDERR_FILENO, STDERR_FILENO),
                               .close_other_fds = true, .work_dir = "/", .group = SPAWN_NEW_GROUP },
              &err) < 0)
        log_error("RebootProgram cannot be run: %s", err.text);
}
