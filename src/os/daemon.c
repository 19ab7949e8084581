#include "os/daemon.h"

#include "base/text.h"
#include "os/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static const char ready[] = "ready";

bool daemon_claim_pid_file(const char *path, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_errno(err, "cannot open %s", path);
    if (fcntl(fd, F_SETLK, &(struct flock){ .l_type = F_WRLCK }) < 0) {
        if (errno == EAGAIN || errno == EACCES)
            return error_set(err, ERR_BUSY, "another daemon holds %s", path);
        return error_errno(err, "cannot lock %s (choose a folder on a file system with locks)", path);
    }
    /* Writing before truncating reuses the file's disk block, so that a restart works on a full disk. */
    struct short_text line = short_text_printf("%d\n", getpid());
    if (!fd_write_all(fd, line.text, strlen(line.text)) || ftruncate(fd, (off_t)strlen(line.text)) < 0)
        return error_errno(err, "cannot write %s", path);
    /* The file must stay open, since closing it would release the lock.
     * NOLINTNEXTLINE(clang-analyzer-deadcode.DeadStores): AUTO_CLOSE reads the variable. */
    fd = -1;
    return true;
}

bool daemon_is_running(const char *pid_path, pid_t *pid)
{
    AUTO_CLOSE int fd = open(pid_path, O_RDONLY | O_CLOEXEC);
    struct flock lock = { .l_type = F_WRLCK };
    if (fd < 0 || fcntl(fd, F_GETLK, &lock) < 0 || lock.l_type == F_UNLCK)
        return false;
    if (pid)
        *pid = lock.l_pid;
    return true;
}

bool daemon_is_dying(pid_t pid)
{
    static const char label[] = "\nShdPnd:";
    AUTO_BUFFER struct buffer status = { 0 };
    if (!file_read(short_text_printf("/proc/%d/status", pid).text, UINT16_MAX, &status, &(struct error){ 0 }))
        return false;
    const char *pending = strstr(buffer_text(&status), label);
    return pending && (strtoull(pending + strlen(label), NULL, 16) >> (SIGKILL - 1) & 1);
}

void daemon_report_start(int *ready_fd, const struct error *failure)
{
    const char *report = failure ? failure->text : ready;
    if (*ready_fd >= 0)
        fd_write_all(*ready_fd, report, strlen(report));
    fd_close(ready_fd);
}

bool daemon_await_start(int ready_fd, struct error *err)
{
    AUTO_BUFFER struct buffer report = { 0 };
    if (!fd_read_all(ready_fd, "the daemon's report", sizeof err->text, &report, err))
        return false;
    if (!report.size)
        return error_set(err, ERR_DISCONNECTED, "it ended without saying why");
    return text_equal(report.data, ready) || error_set(err, ERR_SYSTEM, "%s", report.data);
}
