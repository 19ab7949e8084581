#include "unit.h"

#include "base/size.h"
#include "base/text.h"
#include "node/exec/environment.h"

struct fixture {
    struct arena arena;
    struct job_spec spec;
    struct allocation run;
    struct launch launch;
    struct job_context context;
    struct agent_welcome cluster;
    struct environment_facts facts;
};

static void fixture_free(struct fixture *f)
{
    arena_free(&f->arena);
}

static void fixture_fill(struct fixture *f)
{
    *f = (struct fixture){
        .spec = { .name = "train", .work_dir = "/data" },
        .run = { .partition = "main", .start_ms = 5000 },
        .launch.job = { .id = 12, .attempt = 1, .time_limit_s = 60, .spec = &f->spec, .allocation = &f->run },
        .facts = { &f->launch, &f->context, &f->cluster, .user = "ada", .host_name = "box",
                   .cluster_dir = "/state", .commands_folder = "/opt/bin", .run_mark = "ROTA_RUN=m" },
    };
    arena_push(&f->arena, &f->run.node_allocs, (struct node_alloc){ .node = "n1", .tasks = 1, .cpus = 2 });
}

#define FIXTURE(f)                          \
    CLEANUP(fixture_free) struct fixture f; \
    fixture_fill(&(f))

/* Returns every value that the name has, so that a repeated variable shows. */
static const char *value_of(struct fixture *f, const char *name)
{
    string_vector values = { 0 };
    struct variables environment = environment_for_script(&f->arena, &f->facts);
    for (const char **entry = variables_finish(&environment); *entry; entry++) {
        const char *value = text_after(*entry, arena_printf(&f->arena, "%s=", name));
        if (value)
            arena_push(&f->arena, &values, value);
    }
    return values.count ? text_join(&f->arena, &values, "|") : "(unset)";
}

#define assert_variable(f, name, value) assert_string_equal(value_of(&(f), name), value)

TEST(a_plain_job_is_told_only_what_is_true_of_it)
{
    FIXTURE(f);
    assert_variable(f, "SLURM_JOB_ID", "12");
    assert_variable(f, "SLURM_JOBID", "12");
    assert_variable(f, "SLURM_JOB_END_TIME", "65");
    assert_variable(f, "SLURM_NTASKS", "(unset)");
    assert_variable(f, "SLURM_RESTART_COUNT", "(unset)");
    assert_variable(f, "SLURM_ARRAY_TASK_ID", "(unset)");
    assert_variable(f, "CUDA_VISIBLE_DEVICES", "(unset)");
    assert_variable(f, "HOSTNAME", "(unset)");
}

TEST(the_jobs_own_variables_replace_the_submitters)
{
    FIXTURE(f);
    f.context.environment = text_split(
        &f.arena, "ROTA_DIR=. HOSTNAME=login PWD=/home A=b=c TMPDIR=/big SLURM_MEM_PER_NODE=1 bare", " ");
    f.launch.job.memory = (struct memory_request){ MEMORY_PER_CPU, 2 * GIB };
    assert_variable(f, "ROTA_DIR", "/state");
    assert_variable(f, "HOSTNAME", "box");
    assert_variable(f, "PWD", "/data");
    assert_variable(f, "A", "b=c");
    assert_variable(f, "TMPDIR", "/big");
    assert_variable(f, "SLURM_MEM_PER_CPU", "2048");
    assert_variable(f, "SLURM_MEM_PER_NODE", "(unset)");
}

TEST(counts_for_each_node_are_folded)
{
    FIXTURE(f);
    arena_push(&f.arena, &f.run.node_allocs, (struct node_alloc){ .node = "n2", .tasks = 1, .cpus = 4 });
    arena_push(&f.arena, &f.run.node_allocs, (struct node_alloc){ .node = "n3", .tasks = 2, .cpus = 4 });
    f.spec.resources.tasks = 4;
    assert_variable(f, "SLURM_NODELIST", "n[1-3]");
    assert_variable(f, "SLURM_TASKS_PER_NODE", "1(x2),2");
    assert_variable(f, "SLURM_JOB_CPUS_PER_NODE", "2,4(x2)");
    assert_variable(f, "SLURM_NPROCS", "4");
}

TEST(a_job_sees_its_own_gpus_and_no_others)
{
    FIXTURE(f);
    arena_push(&f.arena, &f.cluster.hardware.gres, (struct gres){ "gpu", "a100", 4 });
    arena_push(&f.arena, &f.context.environment, "CUDA_VISIBLE_DEVICES=0");
    assert_variable(f, "CUDA_VISIBLE_DEVICES", "");
    arena_push(&f.arena, &f.run.node_allocs.items[0].gpus, 1);
    arena_push(&f.arena, &f.run.node_allocs.items[0].gpus, 3);
    f.spec.resources = (struct resources){ .gpus = 2, .gpu_type = "a100" };
    assert_variable(f, "CUDA_VISIBLE_DEVICES", "1,3");
    assert_variable(f, "SLURM_GPUS_ON_NODE", "2");
    assert_variable(f, "SLURM_GPUS", "a100:2");
}

TEST(all_of_a_nodes_memory_is_given_as_a_number)
{
    FIXTURE(f);
    f.launch.job.memory.basis = MEMORY_WHOLE_NODE;
    f.run.node_allocs.items[0].memory_bytes = 4000 * MIB;
    assert_variable(f, "SLURM_MEM_PER_NODE", "4000");
}

TEST(exported_variables_lie_over_the_logins_and_the_commands_are_on_path)
{
    FIXTURE(f);
    f.context.login_environment = true;
    f.facts.login = text_split(&f.arena, "HOME=/home/ada PATH=/bin LANG=C", " ");
    arena_push(&f.arena, &f.context.environment, "LANG=fr");
    assert_variable(f, "HOME", "/home/ada");
    assert_variable(f, "LANG", "fr");
    assert_variable(f, "PATH", "/opt/bin:/bin");
    arena_push(&f.arena, &f.context.environment, "PATH=/mine:/opt/bin");
    assert_variable(f, "PATH", "/mine:/opt/bin");
}
