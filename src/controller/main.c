/* rota-controller: started by `rota up`, already detached and with its log as stderr. */
#include "base/text.h"
#include "controller/controller.h"
#include "os/daemon.h"
#include "os/log.h"

#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>

static bool read_arguments(char **words, struct controller_settings *settings, int *ready_fd)
{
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
            *ready_fd = (int)fd;
        else
            break;
    }
    return !*words && settings->dir;
}

static void prepare_process(void)
{
    umask(077);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* A file size limit is then an error, like a full disk. */
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

int main(int argc, char **argv)
{
    struct controller_settings settings = { 0 };
    int ready_fd = -1;
    if (argc < 1 || !read_arguments(argv + 1, &settings, &ready_fd)) {
        log_error("usage: rota-controller --dir D [--config F] [--listen ADDRESS] [--advertise LIST] "
                  "[--ready-fd N]; `rota up` starts it for you");
        return 2;
    }
    prepare_process();

    struct controller controller;
    struct error err;
    bool serving = controller_open(&controller, &settings, &err);
    if (serving) {
        daemon_report_start(&ready_fd, NULL);
        controller_run(&controller);
    } else {
        log_error("%s", err.text);
    }
    controller_close(&controller);
    daemon_report_start(&ready_fd, &err);
    return !serving || controller.failed;
}
