/* Tests of the reader of sacct's output. The layouts are those that Slurm 22.05 prints. */
#include "sim/sacct.h"
#include "base/duration.h"
#include "base/size.h"
#include "base/text.h"
#include "unit.h"

#include <string.h>

#define HEADER \
    "JobID|JobName|User|Account|Partition|Submit|Eligible|Start|End|Timelimit|State|ReqTRES|AllocTRES\n"
#define ONE_CPU "|cpu=1,node=1|billing=1,cpu=1,mem=500M,node=1\n"
#define AUTO_WORKLOAD CLEANUP(workload_free) struct workload

static bool read_site(void *context, const char *path, struct buffer *out, struct error *err)
{
    (void)context, (void)err;
    if (text_list_has("gres.conf,cgroup.conf", path))
        return true;
    buffer_add(out,
               "NodeName=n[1-2] CPUs=8\nPartitionName=cpu Nodes=ALL Default=YES MaxTime=600 DefaultTime=5\n"
               "PartitionName=gpu Nodes=ALL\n");
    return true;
}

static bool read_export(struct workload *workload, const char *text, struct error *err)
{
    struct config *config = config_load("slurm.conf", &(struct config_source){ read_site }, err);
    assert_non_null(config);
    assert_true(sacct_recognises(text));
    bool read = sacct_read(workload, "export", text, config, err);
    config_free(config);
    return read;
}

static struct workload workload_of(const char *text)
{
    struct workload workload = { 0 };
    struct error err;
    if (!read_export(&workload, text, &err))
        fail_msg("%s", err.text);
    return workload;
}

static void expect_refusal(const char *text, const char *words)
{
    AUTO_WORKLOAD workload = { 0 };
    struct error err;
    assert_false(read_export(&workload, text, &err));
    if (!strstr(err.text, words))
        fail_msg("%s", err.text);
}

TEST(a_job_asks_for_what_it_was_given_from_when_it_was_eligible)
{
    AUTO_WORKLOAD workload =
        workload_of(HEADER "7_1|a|ann|lab|gpu|2025-01-15T10:00:00|2025-01-15T10:01:00|2025-01-15T10:03:00|"
                           "2025-01-15T10:03:30|1-00:00:00|COMPLETED|"
                           "cpu=2,gres/gpu=2|cpu=4,gres/gpu:a100=2,gres/gpu=2,mem=1.50G,node=1\n \t\n"
                           "8|b|bob|lab|gpu|2025-01-16T10:00:00|Unknown|2025-01-16T10:00:00|2025-01-16T10:00:"
                           "00|UNLIMITED|FAILED|"
                           "cpu=2,gres/gpu:h100=4|cpu=2K,gres/gpu:h100=4,mem=2T,node=2\n");
    const struct workload_job *first = workload.jobs.items, *second = first + 1;
    assert_int_equal(workload.jobs.count, 2);
    assert_int_equal(first->recorded.start_ms.value - first->submit_ms, 120000);
    assert_int_equal(first->run_ms, 30000);
    assert_int_equal(first->spec->time_limit_s.value, 86400);
    assert_int_equal(first->spec->resources.tasks, 4);
    assert_int_equal(first->spec->resources.gpus, 2);
    assert_null(first->spec->resources.gpu_type);
    assert_int_equal(first->spec->resources.memory.bytes, 1536 * MIB);
    assert_int_not_equal(first->uid, second->uid);
    assert_int_equal(second->spec->time_limit_s.value, DURATION_UNLIMITED);
    assert_int_equal(second->spec->resources.gpus, 4);
    assert_string_equal(second->spec->resources.gpu_type, "h100");
    assert_int_equal(second->spec->resources.memory.basis, MEMORY_PER_CPU);
    assert_int_equal(second->spec->resources.memory.bytes, GIB);
    assert_int_equal(workload.associations.count, 3);
}

TEST(only_attempts_that_ran_and_ended_are_kept_and_each_only_once)
{
    AUTO_WORKLOAD workload = workload_of(
        HEADER "1|a|ann|lab|cpu|100|100|110|120|Partition_Limit|REQUEUED" ONE_CPU
               "1.batch|batch||lab||110|110|110|120||CANCELLED||cpu=1,node=1\n"
               "2|a|ann|lab|cpu|100|100|110|Unknown|05:00|RUNNING" ONE_CPU
               "3_[1-9%2]|a|ann|lab|cpu,gpu|100|100|Unknown|Unknown|Partition_Limit|PENDING|cpu=1|\n"
               "4|a|ann|lab|cpu|100|Unknown|None|105|05:00|CANCELLED by 0|cpu=1|\n"
               "5|a|ann|lab|cpu|100|100|105|105|05:00|CANCELLED by 0|cpu=1|\n"
               "\n" HEADER "1|a|ann|lab|cpu|100|100|110|120|Partition_Limit|REQUEUED" ONE_CPU
               "1|a|ann|lab|cpu|120|240|250|300|Partition_Limit|COMPLETED" ONE_CPU);
    assert_int_equal(workload.jobs.count, 2);
    assert_int_equal(workload.skipped, 4);
    assert_int_equal(workload.jobs.items[1].submit_ms, 240000);
    assert_int_equal(workload.jobs.items[1].spec->time_limit_s.value, 36000);
}

TEST(free_texts_may_hold_separators_and_newlines)
{
    AUTO_WORKLOAD workload = workload_of("JobID|Constraints|AllocTRES|JobName|Partition|Submit|Start|End|"
                                         "SubmitLine|TimelimitRaw|UID|User|WorkDir\n"
                                         "1||cpu=3|a|b|gpu|100|110|120|sbatch -J a|b|5|7|ann|/x\n"
                                         "2|big|fast|cpu=3|two\nlines|gpu|100|110|120|sbatch|5|7|ann|/x|y\n"
                                         "3||cpu=3|a|gpu|100|110|120|ls | wc || true|5|7|ann|/x\ny\n");
    assert_int_equal(workload.jobs.count, 3);
    vector_each (job, &workload.jobs) {
        assert_string_equal(job->user, "ann");
        assert_string_equal(job->spec->partition, "gpu");
        assert_int_equal(job->spec->resources.tasks, 3);
        assert_int_equal(job->spec->time_limit_s.value, 300);
        assert_int_equal(job->run_ms, 10000);
    }
}

TEST(a_faulty_export_is_refused_with_the_cure)
{
    expect_refusal("JobID|JobName|Partition|Account|AllocCPUS|State|ExitCode\n",
                   "lacks the columns User, Submit, Start, End, Timelimit, AllocTRES; export the jobs with "
                   "`sacct --allusers");
    expect_refusal("JobID|User|Submit|Start|End|Timelimit|AllocTRES\n", "lacks the column Partition;");
    expect_refusal("JobID    JobName\n-------- -------\n", "--parsable2");
    expect_refusal(HEADER "1|a|ann|lab|cpu|Ystday 10:00|100|110|120|05:00|COMPLETED" ONE_CPU,
                   "export:2: Submit is");
    expect_refusal(HEADER "1|a|ann|lab|cpu|100|100|110|120|soon|COMPLETED" ONE_CPU, "Timelimit is");
    expect_refusal(HEADER "1|a|ann|lab|cpu|100|100|110|120|05:00|COMPLETED|cpu=1|cpu=many\n", "AllocTRES is");
    expect_refusal(HEADER "1|a|ann|lab\n2|a|ann|lab|cpu|100|100|110|120|05:00|COMPLETED" ONE_CPU,
                   "export:2: the header has 13 columns");
}
