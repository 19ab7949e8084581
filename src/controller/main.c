/* The main program of rota-controller. `rota up` starts it already detached, with its log as stderr. */
#include "controller/controller.h"
#include "controller/loop/peer.h"
#include "controller/nodes/remote_peer.h"
#include "controller/requests/shutdown.h"
#include "controller/standby.h"
#include "os/daemon.h"
#include "os/daemon_words.h"
#include "os/files.h"
#include "os/log.h"
#include "os/program.h"

#include <errno.h>
#include <event2/event.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_arguments(char **words, struct standby_state *candidate)
{
    struct controller_settings *settings = &candidate->settings;
    for (uint32_t fd; words[0] && words[1]; words += 2) {
        if (text_equal(words[0], "--dir"))
            settings->dir = words[1];
        else if (text_equal(words[0], "--config"))
            settings->config_path = words[1];
        else if (text_equal(words[0], "--listen"))
            settings->listen = words[1];
        else if (text_equal(words[0], "--advertise"))
            settings->advertise = words[1];
        else if (text_equal(words[0], "--ready-fd") && number_parse_u32(words[1], &fd))
            candidate->ready_fd = (int)fd;
        else if (text_equal(words[0], "--standby"))
            candidate->follows = text_equal(words[1], "yes");
        else if (text_equal(words[0], "--deposed-fd") && number_parse_u32(words[1], &fd))
            candidate->socket_fd = (int)fd;
        else
            break;
    }
    return !*words && settings->dir;
}

static void prepare_process(void)
{
    /* Each commit and each page of a listing allocates megabytes and frees them again. malloc is told to keep
     * that memory, because faulting it in again would cost more than filling it. */
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
    mallopt(M_MMAP_THRESHOLD, 2 << 20);
    umask(077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* A write beyond the file size limit then fails, as on a full disk. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

/* Replaces this process with a new one that stands by. Nothing is closed in an orderly way, because the
 * store's thread may be stuck on a database that is away. */
static _Noreturn void step_down(const struct standby_state *candidate, const struct controller *controller)
{
    if (controller->stopping)
        _exit(0);
    log_warning("lost the database or the lead; starting again as a standby");
    const struct controller_settings *settings = &candidate->settings;
    struct arena arena = { 0 };
    string_vector words = { 0 };
    arena_push(&arena, &words, program_helper_path(&arena, "rota-controller"));
    daemon_words_add(&arena, &words, "--dir", settings->dir);
    daemon_words_add(&arena, &words, "--config",
                     controller->core ? core_config(controller->core)->path : settings->config_path);
    daemon_words_add(&arena, &words, "--listen", settings->listen);
    daemon_words_add(&arena, &words, "--advertise", settings->advertise);
    daemon_words_add(&arena, &words, "--deposed-fd", arena_printf(&arena, "%d", dup(candidate->socket_fd)));
    arena_push(&arena, &words, NULL);
    execv(words.items[0], (char **)words.items);
    log_error("cannot run %s: %s", words.items[0], strerror(errno));
    _exit(1);
}

/* Tells the agents that the cluster is going down for good. If a standby is connected, the cluster goes on,
 * and the agents are told nothing. */
static void announce_down(const struct controller *controller)
{
    AUTO_ARENA struct arena arena = { 0 };
    if (!shutdown_is_requested(controller) || controller->failed ||
        core_job_counts(controller->core).running || !controller->tls_listener ||
        remote_peers_list_standbys(controller, &arena).count)
        return;
    map_each (entry, peers_agents(controller))
        link_send(((const struct peer *)entry->value)->link, MSG_CLUSTER_DOWN, NULL);
    /* An encrypted link writes only when the loop runs. */
    event_base_loop(controller->base, EVLOOP_ONCE | EVLOOP_NONBLOCK);
}

static bool serve(struct standby_state *candidate, struct error *err)
{
    struct leadership leadership;
    if (!standby_await_lead(candidate, &leadership, err))
        return err->code == ERR_NONE;
    struct controller controller;
    bool serving = controller_take_over(&controller, candidate, &leadership, err);
    if (serving) {
        daemon_report_start(&candidate->ready_fd, NULL);
        controller_run(&controller);
        error_fill(err, ERR_STORE, "the state could not be read back");
    }
    bool deposed = serving
                       ? !store_still_leads(controller.store) || !(controller.stopping || controller.failed)
                       : err->code == ERR_DISCONNECTED;
    if (deposed && candidate->ready_fd < 0 && candidate->socket_fd >= 0)
        step_down(candidate, &controller);
    if (serving)
        announce_down(&controller);
    fd_close(&candidate->socket_fd);
    controller_close(&controller);
    return serving && !controller.failed;
}

int main(int argc, char **argv)
{
    struct standby_state candidate = { .socket_fd = -1, .ready_fd = -1 };
    if (argc < 1 || !read_arguments(argv + 1, &candidate)) {
        log_error("usage: rota-controller --dir D [OPTION VALUE]...; `rota up` starts it for you");
        return 2;
    }
    candidate.deposed = fcntl(candidate.socket_fd, F_SETFD, FD_CLOEXEC) == 0;
    prepare_process();

    struct error err;
    if (serve(&candidate, &err))
        return 0;
    log_error("%s", err.text);
    daemon_report_start(&candidate.ready_fd, &err);
    return 1;
}
