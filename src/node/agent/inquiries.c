#include "node/agent/inquiries.h"

#include "base/list.h"
#include "node/agent/runs.h"
#include "node/agent/usage_query.h"
#include "os/files.h"
#include "os/program.h"
#include "os/spawn.h"
#include "wire/link.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

/* A reader counts against these limits until it exits. A file server that hangs can therefore block only the
 * users whose logs it holds. */
enum {
    MAX_READERS_OF_USER = 16,
    MAX_READERS = 256,
};

struct inquiries {
    struct event_base *base;
    const struct spool *spool;
    struct runs *runs;
    inquiry_answerer *answer;
    void *context;
    struct list readers, pending_usages;
};

struct reader {
    struct list_link list_link;
    struct inquiries *inquiries;
    struct link *link;
    uint64_t inquiry;
    uint32_t uid;
};

/* An inquiry about usage that the job's shepherds have yet to answer. */
struct pending_usage {
    struct list_link list_link;
    struct inquiries *inquiries;
    struct usage_query *query;
    struct usage_inquiry inquiry;
};

struct inquiries *inquiries_open(struct event_base *base, const struct spool *spool, struct runs *runs,
                                 inquiry_answerer *answer, void *context)
{
    struct inquiries *inquiries = xmalloc(sizeof *inquiries);
    *inquiries = (struct inquiries){ base, spool, runs, answer, context };
    return inquiries;
}

static void refuse(struct inquiries *inquiries, uint64_t id, const struct error *err)
{
    inquiries->answer(inquiries->context,
                      &(struct inquiry_answer){ id, &(struct refusal){ err->code, err->text } });
}

static void reader_free(struct reader *reader)
{
    list_remove(&reader->inquiries->readers, &reader->list_link);
    link_free(reader->link);
    free(reader);
}

static void on_reader_message(void *context, const struct message *message)
{
    struct reader *reader = context;
    if (message->kind == MSG_INQUIRY_ANSWER) {
        struct inquiry_answer *answer = message->body;
        /* The reader runs as a user, who must not be able to answer another inquiry. */
        answer->id = reader->inquiry;
        reader->inquiries->answer(reader->inquiries->context, answer);
    }
    reader_free(reader);
}

static void on_reader_close(void *context, const struct error *cause)
{
    (void)cause;
    struct reader *reader = context;
    struct error err;
    error_fill(&err, ERR_TIMEOUT, "the node could not read the log in time; its file server may be slow");
    refuse(reader->inquiries, reader->inquiry, &err);
    reader_free(reader);
}

static bool check_reader_limits(const struct inquiries *inquiries, uint32_t uid, struct error *err)
{
    size_t all = 0, own = 0;
    list_each (link, &inquiries->readers) {
        all++;
        own += CONTAINER_OF(link, struct reader, list_link)->uid == uid;
    }
    return (all < MAX_READERS && own < MAX_READERS_OF_USER) ||
           error_set(err, ERR_BUSY, "the node is reading too many logs at once; try again in a moment");
}

/* The reader gets none of the agent's variables or streams, because a log's path under /proc/self could reach
 * them. */
static int spawn_reader(struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *words[] = { program_helper_path(&arena, "rota-log-reader"), NULL },
               *no_variables[] = { NULL };
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_fill_errno(err, "the node cannot start %s", words[0]);
        return -1;
    }
    if (spawn(&(struct spawn){ words, no_variables, SPAWN_FDS(ends[1], SPAWN_DEV_NULL, SPAWN_DEV_NULL) },
              err) < 0) {
        error_fill_errno(err, "the node cannot start %s", words[0]);
        fd_close(&ends[0]);
    }
    fd_close(&ends[1]);
    return ends[0];
}

static void read_log(struct inquiries *inquiries, const struct log_inquiry *inquiry)
{
    static const struct link_handlers handlers = { on_reader_message, on_reader_close };
    uint32_t uid = inquiry->job.spec ? inquiry->job.spec->uid : 0;
    struct error err;
    int fd = check_reader_limits(inquiries, uid, &err) ? spawn_reader(&err) : -1;
    if (fd < 0) {
        refuse(inquiries, inquiry->id, &err);
        return;
    }
    struct reader *reader = xmalloc(sizeof *reader);
    *reader = (struct reader){ .inquiries = inquiries, .inquiry = inquiry->id, .uid = uid };
    reader->link = link_new(inquiries->base, fd, &handlers, reader);
    list_append(&inquiries->readers, &reader->list_link);
    struct log_inquiry completed = *inquiry;
    completed.script_folder = inquiries->spool->path;
    link_send(reader->link, MSG_LOG_INQUIRY, &completed);
}

static void pending_usage_free(struct pending_usage *pending_usage)
{
    list_remove(&pending_usage->inquiries->pending_usages, &pending_usage->list_link);
    free(pending_usage);
}

static void on_snapshots(void *context, const usage_snapshot_vector *snapshots)
{
    struct pending_usage *pending_usage = context;
    struct inquiry_answer answer = { pending_usage->inquiry.id };
    AUTO_ARENA struct arena arena = { 0 };
    size_t processes_left = pending_usage->inquiry.with_processes ? USAGE_SNAPSHOT_MAX_PROCESSES : 0;
    vector_each (whole, snapshots) {
        struct usage_snapshot snapshot = *whole;
        snapshot.processes.count = MIN(snapshot.processes.count, processes_left);
        processes_left -= snapshot.processes.count;
        if (!pending_usage->inquiry.with_processes)
            snapshot.cpus.count = 0;
        arena_push(&arena, &answer.snapshots, snapshot);
    }
    pending_usage->inquiries->answer(pending_usage->inquiries->context, &answer);
    pending_usage_free(pending_usage);
}

static void read_usage(struct inquiries *inquiries, const struct usage_inquiry *inquiry)
{
    struct pending_usage *pending_usage = xmalloc(sizeof *pending_usage);
    *pending_usage = (struct pending_usage){ .inquiries = inquiries, .inquiry = *inquiry };
    list_append(&inquiries->pending_usages, &pending_usage->list_link);
    pending_usage->query =
        usage_query_start(inquiries->base, inquiries->spool, inquiry->run, on_snapshots, pending_usage);
}

static void name_cpus(struct inquiries *inquiries, const struct usage_inquiry *inquiry)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct inquiry_answer answer = { inquiry->id };
    vector_each (asked, &inquiry->held) {
        struct held_cpus held = *asked;
        held.ids =
            runs_name_cpus(inquiries->runs, (struct run_id){ held.job, held.attempt }, held.count, &arena);
        if (held.ids.count)
            arena_push(&arena, &answer.held, held);
    }
    inquiries->answer(inquiries->context, &answer);
}

bool inquiries_handle(struct inquiries *inquiries, const struct message *message)
{
    if (message->kind == MSG_LOG_INQUIRY)
        read_log(inquiries, message->body);
    else if (message->kind == MSG_USAGE_INQUIRY && ((const struct usage_inquiry *)message->body)->held.count)
        name_cpus(inquiries, message->body);
    else if (message->kind == MSG_USAGE_INQUIRY)
        read_usage(inquiries, message->body);
    else
        return false;
    return true;
}

void inquiries_close(struct inquiries *inquiries)
{
    if (!inquiries)
        return;
    list_each (link, &inquiries->readers)
        reader_free(CONTAINER_OF(link, struct reader, list_link));
    list_each (link, &inquiries->pending_usages) {
        struct pending_usage *pending_usage = CONTAINER_OF(link, struct pending_usage, list_link);
        usage_query_cancel(pending_usage->query);
        pending_usage_free(pending_usage);
    }
    free(inquiries);
}
