/* The folder for the shared memory and session files of one node's ranks. */
#include "node/pmi/host.h"

#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PREFIX "/rota-mpi-"

enum {
    MOST_DEPTH = 32
};

const char *pmi_scratch_choose(struct arena *arena)
{
    uint64_t random = (uint64_t)getpid();
    TEMP_FAILURE_RETRY(getrandom(&random, sizeof random, 0));
    return arena_printf(arena, "%s" NAME_PREFIX "%016" PRIx64, access("/dev/shm", W_OK) ? "/tmp" : "/dev/shm",
                        random);
}

bool pmi_path_is_scratch(const char *path)
{
    return text_after(path, "/dev/shm" NAME_PREFIX) || text_after(path, "/tmp" NAME_PREFIX);
}

bool pmi_scratch_make(struct pmi *pmi, struct error *err)
{
    const char *path = pmi->world.scratch;
    if (!pmi->has_scratch &&
        (mkdir(path, 0700) < 0 || (geteuid() == 0 && lchown(path, pmi->uid, pmi->gid) < 0)))
        return error_errno(err, "cannot make %s for the ranks' shared memory", path);
    pmi->has_scratch = true;
    return true;
}

/* The owner can change the tree meanwhile, so this follows no link and enters only the owner's folders. */
static void remove_folder(int parent, const char *name, uint32_t uid, int depth)
{
    AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || status.st_uid != uid || depth > MOST_DEPTH)
        return;
    DIR *folder = fdopendir(fd);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        bool is_dots = text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..");
        if (!is_dots && unlinkat(fd, entry->d_name, 0) < 0)
            remove_folder(fd, entry->d_name, uid, depth + 1);
    }
    closedir(folder);
    fd = -1;
    unlinkat(parent, name, AT_REMOVEDIR);
}

void pmi_scratch_remove(const char *scratch, uint32_t uid)
{
    remove_folder(AT_FDCWD, scratch, uid, 0);
}
