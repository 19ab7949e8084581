#include "node/common/spool.h"

#include "cluster/cluster_dir.h"
#include "model/limits.h"
#include "os/file_identity.h"
#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_PREFIX "record-"

/* Each part of a record is stored as a frame, in the same encoding as on a socket. */
enum {
    ASSIGNMENT_OFFSET = 0,
    PROGRESS_OFFSET = 512,
    RECORD_BYTES = 4096,
};

struct spool spool_locate(struct arena *arena, const char *cluster_dir, const char *node)
{
    const char *path = arena_printf(arena, "%s/spool-%s", cluster_local_dir(arena, cluster_dir), node);
    return (struct spool){ cluster_dir, node, path, arena_printf(arena, "%s/agent.sock", path), .id = path };
}

static const char *id_path(const struct spool *spool, struct arena *arena)
{
    return arena_printf(arena, "%s/id", spool->path);
}

/* The id is an FNV-1a hash of the id file's identity and the cluster's path. The path is included because a
 * snapshot of a file system has the original's inodes. */
static const char *make_id(const struct spool *spool, struct arena *arena)
{
    uint64_t hash = UINT64_C(14695981039346656037);
    for (const char *at = arena_printf(arena, "%s %s", spool->id_file.text, spool->cluster_dir); *at; at++)
        hash = (hash ^ (unsigned char)*at) * UINT64_C(1099511628211);
    return arena_printf(arena, "%016" PRIx64, hash);
}

const char *spool_prepare(struct spool *spool, struct arena *arena, struct error *err)
{
    /* Jobs' owners must be able to reach their scripts, whatever the agent's umask. */
    if (!folder_make(spool->path, 0711, err))
        return NULL;
    chmod(spool->path, 0711);

    const char *path = id_path(spool, arena);
    AUTO_BUFFER struct buffer id = { 0 };
    if (!file_read(path, RECORD_BYTES, &id, err)) {
        uint64_t number;
        if (errno != ENOENT)
            return NULL;
        if (getrandom(&number, sizeof number, 0) < 0) {
            error_fill_errno(err, "cannot get a random number");
            return NULL;
        }
        buffer_printf(&id, "%016" PRIx64, number);
        if (!file_replace(path, buffer_bytes(&id), 0600, err))
            return NULL;
    }
    spool->id_file = file_identity(path);
    spool->id = make_id(spool, arena);
    return arena_strdup(arena, buffer_text(&id));
}

/* The id file is read so that its access time stays recent. Programs that clear unused files from /var/tmp
 * then leave the file alone. */
bool spool_is_gone(const struct spool *spool)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_BUFFER struct buffer id = { 0 };
    const char *path = id_path(spool, &arena);
    file_read(path, RECORD_BYTES, &id, &(struct error){ 0 });
    return file_identity_is_gone(path, spool->id_file.text);
}

/* An agent of format 1 puts no id in its records' names, and uses the spool's path as the id. */
void spool_take_id(struct spool *spool, struct arena *arena, const char *record_name)
{
    const char *end = strchr(record_name, '.');
    if (end)
        spool->id = arena_copy(arena, record_name, (size_t)(end - record_name));
}

bool spool_record_is_copy(const struct spool *spool, const char *name)
{
    return strchr(name, '.') && !text_after(name, spool->id);
}

string_vector spool_record_names(const struct spool *spool, struct arena *arena)
{
    string_vector names = { 0 };
    DIR *folder = opendir(spool->path);
    if (!folder)
        return names;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = text_after(entry->d_name, RECORD_PREFIX);
        if (name)
            arena_push(arena, &names, arena_strdup(arena, name));
    }
    closedir(folder);
    return names;
}

const char *spool_script_path(const struct spool *spool, struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s/script-%s", spool->path, name);
}

const char *spool_inquiry_folder(const struct spool *spool, struct arena *arena)
{
    return arena_printf(arena, "%s/live", spool->path);
}

const char *spool_inquiry_path(const struct spool *spool, struct arena *arena, struct run_id run)
{
    return arena_printf(arena, "%s/%" PRIu64 ".%u.%s", spool_inquiry_folder(spool, arena), run.job,
                        run.attempt, run.step.set ? short_text_printf("%" PRId64, run.step.value).text : "");
}

const char *spool_run_mark(struct arena *arena, const char *name, struct run_id run)
{
    if (run.step.set)
        return arena_printf(arena, "ROTA_RUN_STEP=%" PRIu64 ".%" PRId64 ".%s", run.job, run.step.value, name);
    return arena_printf(arena, "ROTA_RUN=%" PRIu64 ".%u.%s", run.job, run.attempt, name);
}

static char *record_path(const struct spool *spool, struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s/" RECORD_PREFIX "%s", spool->path, name);
}

static const char *launch_path(const struct spool *spool, struct arena *arena, const char *name)
{
    return arena_printf(arena, "%s/launch-%s", spool->path, name);
}

int spool_record_create(const struct spool *spool, struct short_text *name, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    char *path = record_path(spool, &arena, arena_printf(&arena, "%s.XXXXXX", spool->id));
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0 && fd_write_all(fd, arena_alloc(&arena, RECORD_BYTES), RECORD_BYTES)) {
        *name = short_text_printf("%s", strrchr(path, '-') + 1);
        return fd;
    }
    error_fill_errno(err, "cannot make a file in %s", spool->path);
    if (fd >= 0)
        unlink(path);
    fd_close(&fd);
    return -1;
}

int spool_record_open(const struct spool *spool, const char *name, struct error *err)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *path = record_path(spool, &arena, name);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0)
        error_fill_errno(err, "cannot open %s", path);
    return fd;
}

void spool_record_remove(const struct spool *spool, const char *name)
{
    AUTO_ARENA struct arena arena = { 0 };
    unlink(spool_script_path(spool, &arena, name));
    unlink(launch_path(spool, &arena, name));
    unlink(record_path(spool, &arena, name));
}

bool spool_record_lock(int fd)
{
    return flock(fd, LOCK_EX | LOCK_NB) == 0;
}

/* Each part is written with one call within one page, so a kill cannot leave half of it. */
static bool write_part(int fd, const struct buffer *part, size_t offset, struct error *err)
{
    return pwrite(fd, part->data, part->size, (off_t)offset) == (ssize_t)part->size ||
           error_errno(err, "cannot write to the spool");
}

bool spool_write_assignment(int fd, const struct run_assignment *assignment, struct error *err)
{
    AUTO_BUFFER struct buffer part = { 0 };
    if (assignment)
        message_encode(MSG_RUN_ASSIGNMENT, assignment, &part);
    buffer_repeat(&part, 0, PROGRESS_OFFSET + FRAME_HEADER_BYTES - part.size);
    return write_part(fd, &part, ASSIGNMENT_OFFSET, err);
}

static bool write_progress(int fd, const struct run_progress *progress, size_t offset, struct error *err)
{
    AUTO_BUFFER struct buffer part = { 0 };
    message_encode(MSG_RUN_PROGRESS, progress, &part);
    if (part.size > RECORD_BYTES - PROGRESS_OFFSET && progress->exit) {
        struct run_exit brief = *progress->exit;
        brief.series = NULL;
        buffer_resize(&part, 0);
        message_encode(MSG_RUN_PROGRESS, &(struct run_progress){ &brief, progress->ended_ms }, &part);
    }
    return write_part(fd, &part, offset, err);
}

bool spool_write_progress(int fd, const struct run_progress *progress, struct error *err)
{
    return write_progress(fd, progress, PROGRESS_OFFSET, err);
}

bool spool_write_step_end(int fd, size_t slot, const struct run_progress *end, struct error *err)
{
    return write_progress(fd, end, (slot + 1) * RECORD_BYTES, err);
}

/* Any bytes after the frame are left over from an earlier, longer frame, and are ignored. */
static const void *decode_frame(struct bytes bytes, enum message_kind kind, struct arena *arena)
{
    struct frame_header header;
    struct error ignored;
    if (bytes.size < FRAME_HEADER_BYTES || !message_read_header(bytes.data, &header, &ignored) ||
        header.kind != kind || header.body_size > bytes.size - FRAME_HEADER_BYTES)
        return NULL;
    return codec_decode(message_codec(kind),
                        (struct bytes){ bytes.data + FRAME_HEADER_BYTES, header.body_size }, arena, NULL);
}

static const void *read_part(int fd, size_t offset, enum message_kind kind, struct arena *arena)
{
    char bytes[RECORD_BYTES];
    ssize_t size = pread(fd, bytes, sizeof bytes, (off_t)offset);
    return decode_frame((struct bytes){ bytes, (size_t)MAX(size, 0) }, kind, arena);
}

const struct run_assignment *spool_read_assignment(int fd, struct arena *arena)
{
    return read_part(fd, ASSIGNMENT_OFFSET, MSG_RUN_ASSIGNMENT, arena);
}

const struct run_progress *spool_read_progress(int fd, struct arena *arena)
{
    return read_part(fd, PROGRESS_OFFSET, MSG_RUN_PROGRESS, arena);
}

run_progress_vector spool_read_step_ends(int fd, struct arena *arena)
{
    run_progress_vector ends = { 0 };
    struct stat status = { 0 };
    fstat(fd, &status);
    for (size_t offset = RECORD_BYTES; offset < (size_t)status.st_size; offset += RECORD_BYTES) {
        const struct run_progress *end = read_part(fd, offset, MSG_RUN_PROGRESS, arena);
        if (end && end->exit)
            arena_push(arena, &ends, *end);
    }
    return ends;
}

/* The file is overwritten and not truncated, because ext4 writes a truncated file to the disk at once. */
void spool_write_launch(const struct spool *spool, const char *name, struct bytes frame)
{
    AUTO_ARENA struct arena arena = { 0 };
    AUTO_CLOSE int fd = open(launch_path(spool, &arena, name), O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd >= 0)
        fd_write_all(fd, frame.data, frame.size);
}

const struct launch *spool_read_launch(const struct spool *spool, const char *name, struct arena *arena)
{
    AUTO_BUFFER struct buffer frame = { 0 };
    file_read(launch_path(spool, arena, name), LIMIT_MESSAGE_BYTES, &frame, &(struct error){ 0 });
    return decode_frame(buffer_bytes(&frame), MSG_LAUNCH, arena);
}
