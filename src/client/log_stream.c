#include "client/log_stream.h"

#include "client/log_reading.h"

enum {
    MIN_PAUSE_MS = 50,
    MAX_PAUSE_MS = 1000,
};

/* One output file on a node. Several array tasks, or both streams, may write to the same file. */
struct source {
    void *file; /* The value that the sink's `open` returned. */
    uint64_t offset;
};

/* How far one stream of one job has been read. */
struct feed {
    struct source *source; /* NULL until the stream's file has been seen. */
    bool finished;
};

struct log_stream {
    struct tracker *tracker;
    struct log_choice choice;
    const struct log_sink *sink;
    void *context;
    struct map sources, feeds;
    bool first_round, progressed, failed;
    int64_t pause_ms;
};

struct log_stream *log_stream_new(struct tracker *tracker, struct log_choice choice,
                                  const struct log_sink *sink, void *context)
{
    struct log_stream *logs = xmalloc(sizeof *logs);
    *logs =
        (struct log_stream){ tracker, choice, sink, context, .first_round = true, .pause_ms = MIN_PAUSE_MS };
    return logs;
}

void log_stream_free(struct log_stream *logs)
{
    map_free(&logs->sources, free);
    map_free(&logs->feeds, free);
    free(logs);
}

static struct source *source_for(struct log_stream *logs, struct log_reading *reading,
                                 const struct log_piece *piece, struct error *err)
{
    AUTO_FREE char *key = xasprintf("%s:%s", piece->node, piece->path);
    struct source *source = map_get_text(&logs->sources, key);
    uint64_t offset = 0;
    if (source)
        return source;
    if (logs->choice.lines && logs->first_round &&
        !log_reading_find_last_lines(reading, logs->choice.lines, piece->file_size, &offset, err))
        return NULL;
    source = xmalloc(sizeof *source);
    *source = (struct source){ logs->sink->open(logs->context, reading->job, reading->stream), offset };
    map_put_text(&logs->sources, key, source);
    return source;
}

static bool check_absence(const struct log_stream *logs, const struct log_piece *piece, struct error *err)
{
    if (!job_state_is_final(piece->state) && (logs->choice.follow || piece->path))
        return true;
    if (piece->path)
        return error_set(err, ERR_SYSTEM,
                         "there is no %s on %s; `rota why` says if the job could not make it", piece->path,
                         piece->node);
    return error_set(err, ERR_JOB_PENDING, "%s",
                     job_state_is_final(piece->state)
                         ? "it never started, so it has no output"
                         : "it has not started; add --follow to wait for its output");
}

/* Reads only as far as the file reached at the first read, so that a job that writes fast does not starve
 * the other jobs. */
static bool read_to_end(struct log_stream *logs, const struct job *job, enum stream stream, struct feed *feed,
                        struct error *err)
{
    CLEANUP(log_reading_free) struct log_reading reading = { logs->tracker->client, job, stream };
    for (uint64_t goal = UINT64_MAX;;) {
        AUTO_ARENA struct arena arena = { 0 };
        uint64_t offset = feed->source ? feed->source->offset : 0;
        const struct log_piece *piece = log_reading_fetch(&reading, offset, LOG_PIECE_BYTES, &arena, err);
        if (!piece)
            return false;
        if (!piece->exists) {
            feed->finished = job_state_is_final(piece->state);
            return feed->source || check_absence(logs, piece, err);
        }
        /* The file is looked up each time, because each attempt may run on another node. */
        feed->source = source_for(logs, &reading, piece, err);
        if (!feed->source)
            return false;
        if (feed->source->offset != offset)
            continue;
        bool first_look = goal == UINT64_MAX;
        if (first_look || job_state_is_final(piece->state))
            goal = piece->file_size;
        feed->source->offset = piece->offset + piece->data.size;
        logs->sink->write(feed->source->file, piece->data, false);
        logs->progressed |= piece->data.size > 0;
        if (feed->source->offset >= goal || !piece->data.size) {
            feed->finished = job_state_is_final(piece->state);
            return true;
        }
    }
}

static void read_stream(struct log_stream *logs, const struct job *job, enum stream stream)
{
    uint64_t key[] = { job->id, stream };
    struct feed *feed = map_get(&logs->feeds, key, sizeof key);
    if (!feed)
        map_put(&logs->feeds, key, sizeof key, feed = xcalloc(1, sizeof *feed));
    if (feed->finished)
        return;
    struct error err;
    while (!feed->finished && !read_to_end(logs, job, stream, feed, &err)) {
        /* A node that is away either comes back, or its job is ended or moved, so a later round tries
         * again. */
        bool node_away = err.code == ERR_NODE_STATE || err.code == ERR_BUSY;
        if (logs->choice.follow && node_away && !job_state_is_final(job->state))
            return;
        if (logs->choice.follow && tracker_pause_to_retry(logs->tracker, &err))
            continue;
        logs->sink->fail(logs->context, job, &err);
        feed->finished = logs->failed = true;
    }
    logs->tracker->failing_since_ms.set = false;
    if (feed->source && (feed->finished || !logs->choice.follow))
        logs->sink->write(feed->source->file, (struct bytes){ 0 }, true);
}

static int compare_tasks(const void *left, const void *right)
{
    const struct job *a = (*(struct tracked *const *)left)->job, *b = (*(struct tracked *const *)right)->job;
    if (job_family(a) != job_family(b))
        return COMPARE(job_family(a), job_family(b));
    return COMPARE(maybe_or(a->task, INT64_MAX), maybe_or(b->task, INT64_MAX));
}

/* Only the first part of a heterogeneous job has output. A later part that is named alone is still asked, so
 * that the controller says where to look. */
static bool is_silent_part(const struct tracker *tracker, const struct job *job)
{
    return job->het_offset && map_get_id(&tracker->by_id, job_het_id(job));
}

static size_t writer_count(const struct tracker *tracker)
{
    size_t count = 0;
    vector_each (tracked, &tracker->jobs)
        count += !is_silent_part(tracker, (*tracked)->job);
    return count;
}

static void read_round(struct log_stream *logs)
{
    const struct log_choice *choice = &logs->choice;
    bool only_one = writer_count(logs->tracker) == 1;
    vector_sort(&logs->tracker->jobs, compare_tasks);
    vector_each (tracked, &logs->tracker->jobs) {
        const struct job *job = (*tracked)->job;
        bool apart = !text_equal(output_path_pattern(job, STREAM_OUT), output_path_pattern(job, STREAM_ERR));
        bool has_run = job->allocation || job->attempt > 1;
        bool has_failed = has_run && job_state_is_final(job->state) && job->state != JOB_COMPLETED;
        if ((choice->only_failed && !has_failed) || is_silent_part(logs->tracker, job))
            continue;
        if (!has_run && (!only_one || (choice->follow && job->state == JOB_PENDING)))
            continue;
        if (!choice->only_errors)
            read_stream(logs, job, STREAM_OUT);
        if (choice->only_errors || (apart && has_run && !choice->only_output))
            read_stream(logs, job, STREAM_ERR);
    }
    logs->first_round = false;
}

bool log_stream_advance(struct log_stream *logs, struct maybe *pause_ms, struct error *err)
{
    while (!logs->first_round && !tracker_update(logs->tracker, err)) {
        if (!tracker_pause_to_retry(logs->tracker, err))
            return false;
    }
    logs->progressed = false;
    read_round(logs);
    logs->pause_ms = logs->progressed ? MIN_PAUSE_MS : MIN(logs->pause_ms * 3 / 2, MAX_PAUSE_MS);
    bool only_job_failed = logs->failed && writer_count(logs->tracker) == 1;
    *pause_ms = (struct maybe){ logs->choice.follow && logs->tracker->live_count && !only_job_failed,
                                logs->pause_ms };
    return true;
}
