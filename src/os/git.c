#include "os/git.h"

#include "base/size.h"
#include "base/text.h"
#include "os/files.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SHA1_DIGITS = 40,
    SHA256_DIGITS = 64,
    MAX_SYMBOLIC_DEPTH = 5,
};

static int open_folder(int parent, const char *path)
{
    return openat(parent, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

/* Only a regular file is read, because anyone can leave a pipe named .git in a folder such as /tmp. */
static bool read_file(int folder, const char *path, size_t max_bytes, struct buffer *out)
{
    AUTO_CLOSE int fd = openat(folder, path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    return fd >= 0 && fstat(fd, &status) == 0 && S_ISREG(status.st_mode) &&
           fd_read_all(fd, path, max_bytes, out, &(struct error){ 0 });
}

/* Returns the file's first line, which is empty if the file cannot be read. */
static const char *read_line(struct arena *arena, int folder, const char *path)
{
    AUTO_BUFFER struct buffer content = { 0 };
    const char *text = read_file(folder, path, 8 * KIB, &content) ? buffer_text(&content) : "";
    return arena_copy(arena, text, strcspn(text, "\r\n"));
}

/* In a linked worktree or a submodule, .git is a file that names the repository's folder. */
static int open_repository_at(struct arena *arena, int folder)
{
    struct stat status;
    if (fstatat(folder, ".git", &status, 0) < 0)
        return -1;
    const char *path =
        S_ISDIR(status.st_mode) ? ".git" : text_after(read_line(arena, folder, ".git"), "gitdir: ");
    return path ? open_folder(folder, path) : -1;
}

/* The search stops at the top of the file system, as git's does, so that it never wakes an automounter. */
static int find_repository(struct arena *arena, const char *path)
{
    AUTO_CLOSE int folder = open_folder(AT_FDCWD, path);
    struct stat here, above;
    if (folder < 0 || fstat(folder, &here) < 0)
        return -1;
    for (;; here = above) {
        int repository = open_repository_at(arena, folder);
        if (repository >= 0)
            return repository;
        int parent = open_folder(folder, "..");
        fd_close(&folder);
        folder = parent;
        if (folder < 0 || fstat(folder, &above) < 0 || above.st_dev != here.st_dev ||
            above.st_ino == here.st_ino)
            return -1;
    }
}

/* Each line of packed-refs is a commit, a space and the name of a reference. */
static const char *read_packed(struct arena *arena, int folder, const char *name)
{
    AUTO_BUFFER struct buffer packed = { 0 };
    if (!read_file(folder, "packed-refs", 16 * MIB, &packed))
        return "";
    const char *text = buffer_text(&packed), *end = strstr(text, arena_printf(arena, " %s\n", name)),
               *start = end;
    if (!end)
        return "";
    while (start > text && start[-1] != '\n')
        start--;
    return arena_copy(arena, start, (size_t)(end - start));
}

const char *git_commit_of(struct arena *arena, const char *folder)
{
    AUTO_CLOSE int own = find_repository(arena, folder);
    if (own < 0)
        return NULL;
    /* A linked worktree has its own HEAD, but shares the branches of the folder that commondir names. */
    AUTO_CLOSE int shared = open_folder(own, read_line(arena, own, "commondir"));
    int branches = shared >= 0 ? shared : own;
    const char *value = read_line(arena, own, "HEAD"), *name;
    for (int depth = 0; depth < MAX_SYMBOLIC_DEPTH && (name = text_after(value, "ref: ")); depth++) {
        value = read_line(arena, branches, name);
        value = *value ? value : read_packed(arena, branches, name);
    }
    size_t digits = strspn(value, "0123456789abcdef");
    return !value[digits] && (digits == SHA1_DIGITS || digits == SHA256_DIGITS) ? value : NULL;
}
