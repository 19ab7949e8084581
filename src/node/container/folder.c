#include "node/container/folder.h"

#include "node/pmi/address.h"
#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DEFAULT_BASE "/var/tmp"

enum {
    MAX_RECORD_BYTES = 64 * 1024 * 1024
};

static const char *link_path(struct arena *arena, const struct spool *spool, const char *record_name)
{
    return arena_printf(arena, "%s/containers-%s", spool->path, record_name);
}

const char *container_folder_find(struct arena *arena, const struct spool *spool, const char *record_name)
{
    char target[PATH_MAX];
    ssize_t size = readlink(link_path(arena, spool, record_name), target, sizeof target);
    return size > 0 ? arena_copy(arena, target, (size_t)size) : NULL;
}

const char *container_folder_choose(struct arena *arena, const struct spool *spool, const char *record_name,
                                    const char *base, struct error *err)
{
    const char *link = link_path(arena, spool, record_name);
    const char *name = arena_printf(arena, "%s/rota-containers-%s", base && *base ? base : DEFAULT_BASE,
                                    pmi_random_text().text);
    const char *folder =
        symlink(name, link) == 0 || errno == EEXIST ? container_folder_find(arena, spool, record_name) : NULL;
    if (!folder)
        error_fill_errno(err, "cannot make %s", link);
    return folder;
}

void container_folder_forget(const struct spool *spool, const char *record_name)
{
    AUTO_ARENA struct arena arena = { 0 };
    unlink(link_path(&arena, spool, record_name));
}

struct container_plan container_folder_plan(struct arena *arena, const char *job_folder,
                                            const char *subfolder)
{
    return (struct container_plan){
        arena, .environment.arena = arena, .folder = arena_printf(arena, "%s/%s", job_folder, subfolder),
        .name = arena_printf(arena, "%s-%s", strrchr(job_folder, '/') + 1, subfolder)
    };
}

bool container_folder_make(const struct container_plan *plan, struct error *err)
{
    const char *job_folder = dirname(arena_strdup(plan->arena, plan->folder));
    struct stat status;
    if ((mkdir(job_folder, 0700) < 0 && errno != EEXIST) || lstat(job_folder, &status) < 0)
        return error_errno(err, "cannot make %s, in the cluster's ContainerFolder", job_folder);
    if (status.st_uid != getuid())
        return error_set(err, ERR_PERMISSION, "%s belongs to another user; submit the job again", job_folder);
    return folder_make(plan->folder, 0700, err);
}

static const char *record_path(const struct container_plan *plan)
{
    return arena_printf(plan->arena, "%s/runtime", plan->folder);
}

/* The record is the program and then each variable, with a NUL after each. */
bool container_folder_record(const struct container_plan *plan, struct error *err)
{
    AUTO_BUFFER struct buffer record = { 0 };
    buffer_append(&record, plan->program, strlen(plan->program) + 1);
    for (const char **entry = variables_finish(&plan->environment); *entry; entry++)
        buffer_append(&record, *entry, strlen(*entry) + 1);
    return file_replace(record_path(plan), buffer_bytes(&record), 0600, err);
}

bool container_folder_recall(struct container_plan *plan)
{
    AUTO_BUFFER struct buffer record = { 0 };
    struct error ignored;
    if (!file_read(record_path(plan), MAX_RECORD_BYTES, &record, &ignored))
        return false;
    const char *start = arena_copy(plan->arena, buffer_text(&record), record.size);
    plan->program = start;
    plan->runtime = runtime_of_program(start);
    plan->environment.entries = (string_vector){ 0 };
    for (const char *entry = start + strlen(start) + 1; entry < start + record.size;
         entry += strlen(entry) + 1)
        variables_put(&plan->environment, entry);
    return plan->runtime &&
           container_spec_parse(plan->arena, &plan->environment.entries, &plan->spec, &ignored);
}

/* An image may have folders that even their owner cannot write to. */
static void remove_tree(const struct container_plan *plan, const char *folder)
{
    const char *const *removal = WORDS("/bin/rm", "-rf", "--one-file-system", folder);
    struct error ignored;
    if (runtime_run(plan, removal, &ignored))
        return;
    runtime_run(plan, WORDS("/bin/chmod", "-R", "u+rwX", folder), &ignored);
    runtime_run(plan, removal, &ignored);
}

void container_folder_remove(struct container_plan plan)
{
    if (container_folder_recall(&plan) && plan.runtime->remove)
        plan.runtime->remove(&plan);
    remove_tree(&plan, plan.folder);
}

void container_folder_remove_all(const char *job_folder)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct stat status;
    DIR *folder = lstat(job_folder, &status) == 0 && status.st_uid == getuid() ? opendir(job_folder) : NULL;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (*entry->d_name != '.')
            container_folder_remove(container_folder_plan(&arena, job_folder, entry->d_name));
    }
    closedir(folder);
    rmdir(job_folder);
}
