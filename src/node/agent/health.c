/* The agent never waits for a child. So each check runs under a small parent process of its own, which writes
 * the verdict to a pipe. */
#include "node/agent/health.h"

#include "base/text.h"
#include "node/common/site_script.h"
#include "os/files.h"
#include "os/inherited_fds.h"
#include "os/log.h"
#include "os/spawn.h"
#include "wire/timer.h"

#include <event2/event.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    VERDICT_FD = 3,
    REASON_BYTES = 256,
};

struct health {
    struct event_base *base;
    const struct spool *spool;
    health_handler *handler;
    void *context;
    struct site_script *script; /* A clone of the configured script, or NULL. */
    uint32_t interval_s;
    struct timer *timer;
    struct event *verdict; /* Set while a check runs. */
    bool outdated;         /* The settings have changed since the latest check began. */
    bool failing;
};

/* Returns the last line that the script printed, which is where scripts usually say why they fail. */
static const char *last_line(struct arena *arena, int fd)
{
    char tail[REASON_BYTES] = "";
    off_t size = lseek(fd, 0, SEEK_END);
    if (pread(fd, tail, sizeof tail - 1, MAX(size - (off_t)sizeof tail + 1, 0)) < 0)
        return NULL;
    string_vector lines = text_split(arena, tail, "\r\n");
    return lines.count ? lines.items[lines.count - 1] : NULL;
}

/* This function does not wait for a script that it has killed, because a script that is stuck on a dead file
 * system never ends. */
static bool run_script(const struct site_script *script, const char **environment, struct arena *arena,
                       struct error *err)
{
    int output = memfd_create("health", MFD_CLOEXEC), status = 0;
    dup2(output, STDERR_FILENO);
    close(output);
    pid_t pid = site_script_start(script, environment, err);
    if (pid < 0)
        return false;
    bool late =
        !spawn_await(pid, script->timeout_s ? script->timeout_s * INT64_C(1000) : SPAWN_NO_TIMEOUT, &status);
    if (late)
        kill(-pid, SIGKILL);
    if (site_script_judge(script, status, late, err))
        return true;
    const char *words = late ? NULL : last_line(arena, STDERR_FILENO);
    AUTO_BUFFER struct buffer reason = { 0 };
    text_append_printable(&reason, text_or(words, err->text));
    return error_set(err, err->code, "%s", buffer_text(&reason));
}

static bool run_scripts(const struct health *health, struct arena *arena, struct error *err)
{
    struct variables variables = { .arena = arena };
    site_script_add_variables(&variables, health->spool);
    const char **environment = variables_finish(&variables);
    string_vector paths;
    if (!site_script_list(arena, health->script->path, &paths, err))
        return false;
    vector_each (path, &paths) {
        if (!run_script(&(struct site_script){ *path, health->script->timeout_s }, environment, arena, err))
            return false;
    }
    return true;
}

/* The verdict is sent in one write: the fault's text with its NUL, or only a NUL if the check passed. */
static _Noreturn void become_check_parent(const struct health *health, int verdict_fd)
{
    signal(SIGCHLD, SIG_DFL);
    signal(SIGTERM, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    dup2(verdict_fd, VERDICT_FD);
    inherited_fds_close_from(VERDICT_FD + 1);
    struct arena arena = { 0 };
    struct error err;
    const char *fault = run_scripts(health, &arena, &err) ? "" : err.text;
    _exit(!fd_write_all(VERDICT_FD, fault, strlen(fault) + 1));
}

static void schedule(struct health *health)
{
    if (health->outdated || health->interval_s)
        timer_in_ms(health->timer, health->outdated ? 0 : health->interval_s * INT64_C(1000));
}

static void stop_listening(struct health *health)
{
    int fd = event_get_fd(health->verdict);
    event_free(health->verdict);
    close(fd);
    health->verdict = NULL;
}

static void on_verdict(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct health *health = context;
    struct error fault = { 0 };
    bool judged = read(fd, fault.text, sizeof fault.text - 1) > 0, failing = *fault.text;
    stop_listening(health);
    schedule(health);
    if (!judged)
        return;
    if (failing != health->failing)
        log_warning("the health check %s%s", failing ? "fails: " : "passes again", fault.text);
    health->failing = failing;
    health->handler(health->context, &(struct health_report){ failing ? fault.text : NULL });
}

static void on_due(void *context)
{
    struct health *health = context;
    health->outdated = false;
    if (!health->script) {
        health->handler(health->context, &(struct health_report){ NULL });
        return;
    }
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0) {
        schedule(health);
        return;
    }
    /* If the fork fails, on_verdict finds the pipe closed and schedules the next check. */
    if (fork() == 0)
        become_check_parent(health, ends[1]);
    close(ends[1]);
    health->verdict = event_new(health->base, ends[0], EV_READ, on_verdict, health);
    event_add(health->verdict, NULL);
}

struct health *health_open(struct event_base *base, const struct spool *spool, health_handler *handler,
                           void *context)
{
    struct health *health = xmalloc(sizeof *health);
    *health = (struct health){ base, spool, handler, context, .timer = timer_new(base, on_due, health) };
    return health;
}

void health_configure(struct health *health, const struct agent_welcome *welcome)
{
    free(health->script);
    health->script =
        welcome->health_check.path ? record_clone(&site_script_type, &welcome->health_check) : NULL;
    health->interval_s = welcome->health_interval_s;
    health->outdated = true;
    if (!health->verdict)
        schedule(health);
}

void health_free(struct health *health)
{
    if (!health)
        return;
    if (health->verdict)
        stop_listening(health);
    timer_free(health->timer);
    free(health->script);
    free(health);
}
