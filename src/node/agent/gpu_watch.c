#include "node/agent/gpu_watch.h"

#include "node/confine/nvml.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/thread.h"

#include <event2/event.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    INTERVAL_MS = 1000
};

struct gpu_watch {
    int fd;
    struct event *answered;
    bool asked;
    gpu_watch_handler *handler;
    void *context;
};

struct answer {
    size_t count;
    struct gpu_reading readings[NVML_MAX_GPUS];
};

/* The thread shares nothing with the event loop but a socket, and ends when the socket closes. */
static void *serve(void *socket)
{
    AUTO_FREE int *own = socket;
    AUTO_CLOSE int fd = *own;
    const gpu_device_vector *devices = &nvml_gpus()->devices;
    for (char question; recv(fd, &question, 1, 0) == 1;) {
        clock_pause_ms(INTERVAL_MS);
        struct answer answer = { 0 };
        for (size_t i = 0; i < devices->count; i++)
            answer.count += devices->items[i].number.set && nvml_read(i, &answer.readings[answer.count]);
        send(fd, &answer, sizeof answer, MSG_NOSIGNAL);
    }
    return NULL;
}

static void on_answered(evutil_socket_t fd, short what, void *context)
{
    (void)what;
    struct gpu_watch *watch = context;
    struct answer answer;
    if (recv(fd, &answer, sizeof answer, MSG_DONTWAIT) != sizeof answer)
        return;
    watch->asked = false;
    watch->handler(watch->context, &(gpu_reading_vector){ .items = answer.readings, .count = answer.count });
}

static bool start_thread(int fd)
{
    int *own = xmalloc(sizeof *own);
    *own = fd;
    pthread_t thread;
    bool started = thread_start(&thread, serve, own);
    if (started)
        pthread_detach(thread);
    else
        free(own);
    return started;
}

struct gpu_watch *gpu_watch_open(struct event_base *base, gpu_watch_handler *handler, void *context)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    if (!start_thread(ends[1])) {
        fd_close(&ends[0]);
        fd_close(&ends[1]);
        return NULL;
    }
    struct gpu_watch *watch = xmalloc(sizeof *watch);
    *watch = (struct gpu_watch){ ends[0], .handler = handler, .context = context };
    watch->answered = event_new(base, watch->fd, EV_READ | EV_PERSIST, on_answered, watch);
    event_add(watch->answered, NULL);
    return watch;
}

void gpu_watch_ask(struct gpu_watch *watch)
{
    if (!watch->asked)
        watch->asked = send(watch->fd, "?", 1, MSG_DONTWAIT | MSG_NOSIGNAL) == 1;
}

void gpu_watch_close(struct gpu_watch *watch)
{
    if (!watch)
        return;
    event_free(watch->answered);
    fd_close(&watch->fd);
    free(watch);
}
