#include "cli/slurm/submit/batch_options.h"

#include "base/size.h"
#include "unit.h"

#include <signal.h>

struct reading {
    struct arena arena;
    struct batch_request request;
    struct error err;
};

static void reading_free(struct reading *reading)
{
    arena_free(&reading->arena);
}

#define AUTO_READING CLEANUP(reading_free)

/* Reads one level of options on top of the earlier levels. */
static bool read_level(struct reading *reading, const char *line)
{
    struct option_parser parser = batch_options_parser(&reading->arena, &reading->request);
    string_vector words = text_split(&reading->arena, line, " ");
    reading->request.job.level = (struct option_level){ 0 };
    return options_parse(&parser, &words, &reading->err) &&
           job_request_finish(&reading->arena, &reading->request.job, &reading->err);
}

static const struct submission *accept(struct reading *reading, const char *line)
{
    if (!read_level(reading, line))
        fail_msg("%s: %s", line, reading->err.text);
    return &reading->request.job.submission;
}

static void assert_refused(const char *line, const char *part)
{
    AUTO_READING struct reading reading = { 0 };
    assert_false(read_level(&reading, line));
    assert_mentions(reading.err.text, part);
}

TEST(memory_options_exclude_each_other_only_within_a_level)
{
    AUTO_READING struct reading reading = { 0 };
    const struct memory_request *memory = &accept(&reading, "--mem=1G --mem=1.5G")->spec.resources.memory;
    assert_int_equal(memory->bytes, 1536 * MIB);
    accept(&reading, "--mem-per-cpu=1K");
    assert_int_equal(memory->basis, MEMORY_PER_CPU);
    assert_int_equal(memory->bytes, MIB);
    accept(&reading, "--mem=0");
    assert_int_equal(memory->basis, MEMORY_WHOLE_NODE);
    assert_refused("--mem=1G --mem-per-gpu=1G", "mutually exclusive");
}

TEST(mail_types_add_up_within_a_level)
{
    AUTO_READING struct reading reading = { 0 };
    assert_int_equal(accept(&reading, "--mail-type=begin --mail-type=END,fail")->spec.mail_events,
                     MAIL_BEGIN | MAIL_END | MAIL_FAIL);
    assert_int_equal(accept(&reading, "--mail-type=NONE")->spec.mail_events, 0);
}

TEST(gres_replaces_only_the_gpus_that_gres_asked_for)
{
    AUTO_READING struct reading reading = { 0 };
    const struct resources *asked = &accept(&reading, "--gpus-per-node=a100:2 --gres=fpga:1")->spec.resources;
    assert_int_equal(asked->gpus_per_node, 2);
    assert_string_equal(asked->gpu_type, "a100");
    accept(&reading, "--gres=gpu:3");
    assert_int_equal(asked->gpus_per_node, 3);
    assert_int_equal(asked->gres.count, 0);
    accept(&reading, "--gres=none");
    assert_int_equal(asked->gpus_per_node, 0);
}

TEST(other_ways_to_ask_for_gpus_come_to_the_same_counts)
{
    AUTO_READING struct reading reading = { 0 };
    const struct resources *asked =
        &accept(&reading, "--tres-per-task=cpu=4,gres/gpu:a100=2 --gpus-per-socket=3 -B 2:*")->spec.resources;
    assert_int_equal(asked->cpus_per_task, 4);
    assert_int_equal(asked->gpus_per_task, 2);
    assert_int_equal(asked->gpus_per_node, 6);
}

TEST(an_array_may_have_brackets_and_a_throttle)
{
    AUTO_READING struct reading reading = { 0 };
    const struct submission *submission = accept(&reading, "--array=[1-3,7]%2");
    assert_string_equal(submission->array, "1-3,7");
    assert_int_equal(submission->throttle, 2);
    assert_int_equal(accept(&reading, "-a 4")->throttle, 0);
}

TEST(a_limit_warning_comes_a_minute_early_to_the_steps_unless_told_otherwise)
{
    AUTO_READING struct reading reading = { 0 };
    const struct limit_warning *warning = &accept(&reading, "--signal=RB:SIGUSR2@90")->spec.limit_warning;
    assert_int_equal(warning->signal, SIGUSR2);
    assert_int_equal(warning->before_s, 90);
    assert_true(warning->to_batch_shell);
    accept(&reading, "--signal=10");
    assert_int_equal(warning->before_s, 60);
    assert_false(warning->to_batch_shell);
}

TEST(fewer_tasks_than_nodes_lowers_the_node_count_with_a_warning)
{
    AUTO_READING struct reading reading = { 0 };
    const struct job_spec *spec = &accept(&reading, "-N 3-4 -n 2")->spec;
    assert_int_equal(spec->resources.max_nodes, 2);
    assert_mentions(spec->warnings.items[0], "2 tasks cannot use 3 nodes");
}

TEST(a_bad_value_is_refused_in_slurms_words)
{
    assert_refused("-N 3-1", "Maximum node count 1 is less than minimum node count 3");
    assert_refused("-N 2x", "is not a valid node count");
    assert_refused("--begin=soon", "Invalid --begin specification");
    assert_refused("--signal=X:USR1", "Invalid --signal specification");
    assert_refused("--mail-type=never", "Invalid --mail-type specification");
    assert_refused("--open-mode=", "Invalid --open-mode specification");
    assert_refused("-m diagonal", "Invalid --distribution specification");
    assert_refused("--gpus-per-socket=1", "--sockets-per-node");
    assert_refused("--container=/x", "--container is not supported");
}

TEST(no_two_options_of_sbatch_share_a_name_or_a_letter)
{
    AUTO_READING struct reading reading = { 0 };
    struct option_parser parser = batch_options_parser(&reading.arena, &reading.request);
    string_vector seen = { 0 };
    for (const struct option_table *table = parser.tables; table < parser.tables + parser.table_count;
         table++) {
        for (const struct option_def *option = table->options; option < table->options + table->count;
             option++) {
            const char *spellings[] = { option->name, option->env,
                                        option->letter ? arena_copy(&reading.arena, &option->letter, 1)
                                                       : NULL };
            for (size_t i = 0; i < COUNT_OF(spellings); i++) {
                assert_false(spellings[i] && strings_contain(&seen, spellings[i]));
                arena_push(&reading.arena, &seen, spellings[i]);
            }
        }
    }
}
