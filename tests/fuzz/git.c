/* This target fuzzes the reading of a repository's commit. The parts of the input, which | separates, become
 * the files of a repository. */
#include "os/git.h"
#include "fuzz.h"
#include "os/files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define COMMIT "0123456789abcdef0123456789abcdef01234567"

static const char *const names[] = { ".git", "HEAD", "branch", "packed-refs", "commondir" };

FUZZ(git, "gitdir: .|ref: branch\n|" COMMIT "\n||.", "gitdir: .\r\n|ref: a/b||# pack-refs\n" COMMIT " a/b\n")
{
    char folder[] = "/tmp/rota-fuzz-XXXXXX";
    AUTO_CLOSE int at = mkdtemp(folder) ? open(folder, O_PATH | O_CLOEXEC) : -1;
    assert(at >= 0);
    const char *end = text + size;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *bar = memchr(text, '|', (size_t)(end - text));
        AUTO_CLOSE int fd = openat(at, names[i], O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
        fd_write_all(fd, text, (size_t)((bar ? bar : end) - text));
        text = bar ? bar + 1 : end;
    }
    const char *commit = git_commit_of(arena, folder);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        unlinkat(at, names[i], 0);
    rmdir(folder);
    assert(!commit || (strlen(commit) >= strlen(COMMIT) && !commit[strspn(commit, "0123456789abcdef")]));
}
