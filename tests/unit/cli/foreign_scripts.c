/* These tests read what sbatch makes of near misses, and of the directives of PBS and LSF. */
#include "base/size.h"
#include "base/text.h"
#include "cli/common/lint.h"
#include "cli/common/spelling.h"
#include "cli/slurm/submit/batch_script.h"
#include "unit.h"

#include <string.h>

struct reading {
    struct submission job;
    const char *said; /* The error, or else the warnings. */
};

static struct reading read_lines(struct arena *arena, const char *lines)
{
    const char *text = arena_printf(arena, "#!/bin/sh\n%s\n", lines);
    struct script script = script_from_text(arena, "job.sh", (struct bytes){ text, strlen(text) });
    struct batch_request request = { 0 };
    struct option_parser parser = batch_options_parser(arena, &request);
    struct error err;
    bool accepted = batch_script_apply(&script, &parser, &err);
    return (struct reading){ request.job.submission, accepted ? text_join(arena, &parser.warnings, "\n")
                                                              : arena_strdup(arena, err.text) };
}

TEST(one_slip_of_the_fingers_is_near_and_two_are_not)
{
    const char *near[] = { "sbatch", "SBTACH", "SBACH", "SBATCHH", "SBATCJ", "BATCH", "SBATC" };
    const char *far[] = { "", "SBAT", "SBTAHC", "SCRATCH", "SBATCHES" };
    for (size_t i = 0; i < COUNT_OF(near); i++)
        assert_true(spelling_is_near(near[i], "SBATCH"));
    for (size_t i = 0; i < COUNT_OF(far); i++)
        assert_false(spelling_is_near(far[i], "SBATCH"));
}

TEST(a_line_that_is_almost_a_directive_is_warned_of_and_not_applied)
{
    AUTO_ARENA struct arena arena = { 0 };
    const char *lines[] = { "#sbatch -n 2",  "#SBTACH -n 2", "\t#SBATCH -n 2",
                            "# SBATCH -n 2", "SBATCH -n 2",  " SBATCH  -n 2" };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct reading reading = read_lines(&arena, lines[i]);
        assert_mentions(reading.said, "job.sh:2: ");
        assert_mentions(reading.said, "#SBATCH -n 2");
        assert_int_equal(reading.job.spec.resources.tasks, 0);
    }
}

TEST(a_directive_that_was_switched_off_draws_no_warning)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_string_equal(
        read_lines(&arena, "#SBATCH -H\n##SBATCH -n2\n#xSBATCH -n2\n#!SBATCH -n2\n# SBATCH -n2\n"
                           "#sbatch job.sh\nsbatch -n2 a\nSBATCH=-n\ncat <<E\n #SBATCH -n2\nSBATCH -n2\nE")
            .said,
        "");
}

TEST(a_long_option_with_one_dash_is_shown_with_two)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_mentions(read_lines(&arena, "#SBATCH -exclusive").said, "write --exclusive");
    assert_mentions(read_lines(&arena, "#SBATCH -mem=1G").said, "write --mem=1G");
    assert_mentions(read_lines(&arena, "#SBATCH -ntasks 4").said, "--ntasks=4");
    assert_string_equal(read_lines(&arena, "#SBATCH -pdebug -Jtime").said, "");
}

TEST(pasted_windows_lines_are_named)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_mentions(read_lines(&arena, "true\ntrue\r").said, "job.sh:3: Windows line ends");
}

TEST(a_value_that_is_cut_at_a_comma_is_named)
{
    AUTO_ARENA struct arena arena = { 0 };
    string_vector items = text_split(&arena, "A=1,ALL,B=2,PATH,SEEDS=1,2,3", ","), warnings = { 0 };
    lint_variables(&arena, "--export", &items, &warnings);
    assert_int_equal(warnings.count, 1);
    assert_mentions(warnings.items[0], "value of SEEDS");
}

TEST(bsub_lines_become_options_of_sbatch)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct reading reading =
        read_lines(&arena, "#BSUB -J \"sweep[1-20]%5\" -q gpu -P lab -x\n #BSUB -n8 -W 2:30 -o run.%J.%I\n"
                           "#BSUB -R \"rusage[mem=4GB] span[ptile=4] affinity[core(2)]\"\n"
                           "#BSUB -gpu \"num=2:mode=exclusive_process:gmodel=a100\"");
    const struct job_spec *spec = &reading.job.spec;
    assert_string_equal(reading.said, "");
    assert_string_equal(spec->name, "sweep");
    assert_string_equal(reading.job.array, "1-20");
    assert_int_equal(reading.job.throttle, 5);
    assert_string_equal(spec->partition, "gpu");
    assert_string_equal(spec->account, "lab");
    assert_string_equal(spec->stdout_path, "run.%A.%a");
    assert_int_equal(spec->time_limit_s.value, 150 * 60);
    assert_true(spec->resources.exclusive);
    assert_int_equal(spec->resources.tasks, 8);
    assert_int_equal(spec->resources.min_nodes, 2);
    assert_int_equal(spec->resources.cpus_per_task, 2);
    assert_int_equal(spec->resources.memory.basis, MEMORY_PER_CPU);
    assert_int_equal(spec->resources.memory.bytes, 4 * GIB);
    assert_int_equal(spec->resources.gpus_per_node, 2);
    assert_string_equal(spec->resources.gpu_type, "a100");
}

TEST(what_bsub_lines_cannot_give_is_said)
{
    AUTO_ARENA struct arena arena = { 0 };
    assert_mentions(read_lines(&arena, "#BSUB -R \"rusage[mem=50]\"").said, "write 50GB");
    assert_mentions(read_lines(&arena, "#BSUB -R V100").said, "V100 has no effect");
    assert_mentions(read_lines(&arena, "#BSUB -R \"select[a == b]\"").said, "select[a == b] has no effect");
    assert_mentions(read_lines(&arena, "#BSUB -w \"done(12)\"").said, "--dependency");
    assert_mentions(read_lines(&arena, "#BSUB -n 1\necho $LSB_JOBINDEX").said, "does not set LSB_JOBINDEX");
}

TEST(moabs_and_torques_names_are_honoured_under_sbatch)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct reading reading =
        read_lines(&arena, "  #PBS -l ppn=4,nodes=2,gpus=1:shared\n#PBS -l qos=long,partition=a:b,vmem=3gb");
    const struct job_spec *spec = &reading.job.spec;
    assert_string_equal(reading.said, "");
    assert_string_equal(spec->qos, "long");
    assert_string_equal(spec->partition, "a,b");
    assert_int_equal(spec->resources.tasks, 8);
    assert_int_equal(spec->resources.gpus_per_node, 1);
    assert_int_equal(spec->resources.memory.bytes, 3 * GIB);
}
