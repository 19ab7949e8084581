#include "node/container/join.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "model/limits.h"
#include "os/files.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    FIRST_TORCH_PORT = 61000, /* The ports from here up are above those that Linux hands out by itself. */
    TORCH_PORT_COUNT = 4536,
};

/* These variables describe one task or its terminal, so the task's value wins over the image's. */
static bool belongs_to_task(const struct variables *job, const char *entry)
{
    static const char *const prefixes[] = {
        "SLURM_", "ROTA_", "PMI_", "PMIX_", "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", "TERM="
    };
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (text_after(entry, prefixes[i]))
            return variables_get(job, arena_copy(job->arena, entry, strcspn(entry, "=")));
    }
    return false;
}

static void set_default(struct variables *environment, const char *name, const char *value)
{
    if (!variables_get(environment, name))
        variables_set(environment, name, value);
}

/* Scripts for NVIDIA's PyTorch images count on these variables, and so start without torchrun. */
static void add_torch_variables(struct variables *environment)
{
    string_vector nodes = { 0 };
    int64_t job;
    const char *list = variables_get(environment, "SLURM_STEP_NODELIST");
    if (!list || !hostlist_expand(environment->arena, list, &nodes, &(struct error){ 0 }) || !nodes.count ||
        !number_parse_i64(text_or(variables_get(environment, "SLURM_JOB_ID"), ""), &job))
        return;
    variables_set(environment, "RANK", variables_get(environment, "SLURM_PROCID"));
    variables_set(environment, "LOCAL_RANK", variables_get(environment, "SLURM_LOCALID"));
    set_default(environment, "WORLD_SIZE", variables_get(environment, "SLURM_NTASKS"));
    set_default(environment, "MASTER_ADDR", nodes.items[0]);
    set_default(environment, "MASTER_PORT",
                short_text_printf("%" PRId64, FIRST_TORCH_PORT + job % TORCH_PORT_COUNT).text);
}

void container_merge_variables(const struct container_spec *spec, struct bytes holder_variables,
                               struct variables *environment)
{
    /* The image may lack the job's locale. */
    static const char *const locale[] = { "LANG", "LANGUAGE", "LC_ALL" };
    const struct variables job = *environment;
    for (size_t i = 0; i < COUNT_OF(locale); i++)
        variables_unset(environment, locale[i]);
    const char *start =
        arena_copy(environment->arena, text_or(holder_variables.data, ""), holder_variables.size);
    for (const char *entry = start; entry < start + holder_variables.size; entry += strlen(entry) + 1) {
        if (strchr(entry, '=') && !belongs_to_task(&job, entry))
            variables_put(environment, entry);
    }
    if (variables_get(environment, "PYTORCH_VERSION"))
        add_torch_variables(environment);
    vector_each (name, &spec->kept_variables)
        variables_set(environment, *name, variables_get(&job, *name));
}

/* Gives -1 for a namespace that this process is in already. */
static bool open_namespace(pid_t holder, const char *kind, int *fd, struct error *err)
{
    struct stat own, other;
    *fd = open(short_text_printf("/proc/%d/ns/%s", holder, kind).text, O_RDONLY | O_CLOEXEC);
    if (*fd < 0 || fstat(*fd, &other) < 0 || stat(short_text_printf("/proc/self/ns/%s", kind).text, &own) < 0)
        return error_errno(err, "cannot open the container's %s namespace", kind);
    if (own.st_ino == other.st_ino)
        fd_close(fd);
    return true;
}

static bool enter_namespaces(pid_t holder, struct error *err)
{
    AUTO_CLOSE int users = -1;
    AUTO_CLOSE int mounts = -1;
    if (!open_namespace(holder, "user", &users, err) || !open_namespace(holder, "mnt", &mounts, err))
        return false;
    if (mounts < 0)
        return error_set(err, ERR_SYSTEM, "the runtime ran its command outside any container");
    return ((users < 0 || setns(users, CLONE_NEWUSER) == 0) && setns(mounts, CLONE_NEWNS) == 0) ||
           error_errno(err, "cannot join the container");
}

/* A runtime may change its root with chroot, which joining a namespace does not repeat. */
static bool enter_root(int root, struct error *err)
{
    return (fchdir(root) == 0 && chroot(".") == 0) || error_errno(err, "cannot enter the container's root");
}

/* Without --container-workdir, the image's working folder is used, or else the job's if the container has
 * it. */
static bool enter_work_dir(const char *wanted, int image_folder, const char *job_folder, struct error *err)
{
    char path[PATH_MAX];
    if (fchdir(image_folder) < 0)
        return error_errno(err, "cannot enter the image's working folder");
    if (wanted)
        return chdir(wanted) == 0 ||
               error_errno(err, "cannot enter %s, which --container-workdir names, in the container", wanted);
    if (text_equal(getcwd(path, sizeof path), "/") && job_folder && chdir(job_folder) < 0)
        return chdir("/") == 0 || error_errno(err, "cannot enter the container's root");
    return true;
}

static int open_folder(pid_t holder, const char *name)
{
    return open(short_text_printf("/proc/%d/%s", holder, name).text, O_PATH | O_CLOEXEC);
}

bool container_join(pid_t holder, const struct container_spec *spec, struct variables *environment,
                    struct error *err)
{
    char job_folder[PATH_MAX], folder[PATH_MAX];
    const char *job_path = getcwd(job_folder, sizeof job_folder);
    uid_t owner = getuid();
    AUTO_BUFFER struct buffer variables = { 0 };
    AUTO_CLOSE int root = open_folder(holder, "root");
    AUTO_CLOSE int image_folder = open_folder(holder, "cwd");
    if (!file_read(short_text_printf("/proc/%d/environ", holder).text, LIMIT_ENVIRONMENT_BYTES, &variables,
                   err) ||
        !enter_namespaces(holder, err) || !enter_root(root, err) ||
        !enter_work_dir(spec->work_dir, image_folder, job_path, err))
        return false;
    container_merge_variables(spec, buffer_bytes(&variables), environment);
    /* A rank tells PMIx its own user id, which the server would not recognise. The server asks the kernel. */
    if (getuid() != owner && variables_get(environment, "PMIX_SECURITY_MODE")) {
        variables_put(environment, "PMIX_SECURITY_MODE=none");
        variables_put(environment, "PMIX_MCA_psec=none");
    }
    variables_set(environment, "PWD", getcwd(folder, sizeof folder));
    if (access(text_or(variables_get(environment, "TMPDIR"), "/tmp"), F_OK) < 0)
        variables_put(environment, "TMPDIR=/tmp");
    return true;
}
