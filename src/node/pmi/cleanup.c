/* This file cleans up what a step's ranks leave behind: a folder on each node, and the variables that their
 * children inherit. */
#include "node/pmi/pmi.h"

#include "node/pmi/address.h"
#include "os/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_PREFIX "/rota-mpi-"

enum {
    MAX_DEPTH = 32
};

const char *pmi_scratch_choose(struct arena *arena)
{
    const char *parent = access("/dev/shm", W_OK) == 0 ? "/dev/shm" : "/tmp";
    return arena_printf(arena, "%s" NAME_PREFIX "%s", parent, pmi_random_text().text);
}

static bool is_scratch(const char *path)
{
    return text_after(path, "/dev/shm" NAME_PREFIX) || text_after(path, "/tmp" NAME_PREFIX);
}

/* The owner can change the tree during the removal, so this function follows no link and enters only the
 * owner's folders. */
static void remove_folder(int parent, const char *name, uint32_t uid, int depth)
{
    int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status;
    bool may_enter = fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == uid && depth <= MAX_DEPTH;
    DIR *folder = may_enter ? fdopendir(fd) : NULL;
    if (!folder) {
        fd_close(&fd);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        bool is_dots = text_equal(entry->d_name, ".") || text_equal(entry->d_name, "..");
        if (!is_dots && unlinkat(fd, entry->d_name, 0) < 0)
            remove_folder(fd, entry->d_name, uid, depth + 1);
    }
    closedir(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void pmi_scratch_remove(const char *scratch, uint32_t uid)
{
    /* The name may come from the owner's own process, and root must follow no link on the way to the
     * folder. */
    if (is_scratch(scratch) && !strchr(strstr(scratch, NAME_PREFIX) + 1, '/'))
        remove_folder(AT_FDCWD, scratch, uid, 0);
}

bool pmi_variable_is_stale(const char *assignment)
{
    /* Other variables with similar names, such as PMIX_MCA_ and PMI_DEBUG, are the user's own settings and
     * are kept. */
    static const char *const prefixes[] = {
        "PMI_FD=",
        "PMI_PORT=",
        "PMI_ID=",
        "PMI_RANK=",
        "PMI_SIZE=",
        "PMI_JOBID=",
        "PMIX_NAMESPACE=",
        "PMIX_RANK=",
        "PMIX_HOSTNAME=",
        "PMIX_VERSION=",
        "PMIX_SERVER_",
        "PMIX_SYSTEM_TMPDIR=",
        "PMIX_GDS_MODULE=",
        "PMIX_PTL_MODULE=",
        "PMIX_SECURITY_MODE=",
        "PMIX_DSTORE_",
        "PMIX_BFROP_BUFFER_TYPE=",
    };
    const char *equals = text_after(assignment, "OMPI_MCA_") ? strchr(assignment, '=') : NULL;
    if (equals)
        return is_scratch(equals + 1);
    for (size_t i = 0; text_after(assignment, "PMI") && i < COUNT_OF(prefixes); i++) {
        if (text_after(assignment, prefixes[i]))
            return true;
    }
    return text_equal(assignment, MPICH_PREFERS_PMI);
}
