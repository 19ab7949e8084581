/* Tests that the ends of a wide job and of its steps are stored in proportion to the width, and are not lost.
 */
#include "core/fixture.h"
#include "model/step_request.h"

#include <string.h>

enum {
    CPU_US = 1000
};

static const struct run_id whole_job = { 1, 1 }, first_step = { 1, 1, { .set = true } };

static void start_job_and_step(struct fixture *f, uint32_t nodes)
{
    submit(f, .spec.resources = { .min_nodes = nodes, .max_nodes = nodes });
    struct step_offer offer;
    assert_true(core_make_step(f->core, f->now_ms, &owner_caller, &(struct step_request){ 1 }, &f->arena,
                               &offer, &f->err));
    assert_int_equal(offer.step.node_allocs.count, nodes);
    settle(f);
}

/* Each report gets a commit of its own. Only node n7 has a failed task. */
static void report_ends(struct fixture *f, struct run_id run, uint32_t first, uint32_t last)
{
    for (uint32_t node = first; node <= last; node++) {
        struct outcome outcome = { run.step.set && node == 7 ? 3 : 0, .usage = { USAGE_CGROUP_V2, CPU_US } };
        report_exit(f, short_text_printf("n%u", node).text,
                    (struct run_exit){ run, f->epoch, STOP_NONE, outcome });
    }
}

static size_t bytes_stored_for_ends(uint32_t nodes)
{
    struct short_text config = short_text_printf("NodeName=n[1-%u] CPUs=1", nodes);
    FIXTURE(f, config.text);
    start_job_and_step(f, nodes);
    f->stored_bytes = 0;
    report_ends(f, first_step, 1, nodes);
    report_ends(f, whole_job, 1, nodes);
    expect_state(f, 1, JOB_COMPLETED);
    return f->stored_bytes;
}

TEST(ten_times_the_nodes_store_ten_times_the_bytes)
{
    assert_true(bytes_stored_for_ends(400) < 12 * bytes_stored_for_ends(40));
}

static size_t released_nodes(struct fixture *f)
{
    size_t count = 0;
    const struct allocation *allocation = job_of(f, 1)->allocation;
    vector_each (alloc, &allocation->node_allocs)
        count += alloc->released;
    return count;
}

TEST(each_end_counts_once_across_restarts)
{
    FIXTURE(f, "NodeName=n[1-20] CPUs=1");
    start_job_and_step(f, 20);
    size_t other_entries = f->entries.count;
    report_ends(f, first_step, 1, 10);
    restart(f);
    report_ends(f, first_step, 9, 19);
    assert_int_equal(f->ended_steps.count, 0);
    report_ends(f, first_step, 20, 20);
    assert_int_equal(f->ended_steps.count, 1);
    assert_int_equal(f->ended_steps.items[0].outcome.exit_code, 3);
    assert_int_equal(usage_cpu_us(&f->ended_steps.items[0].outcome.usage), 20 * CPU_US);
    assert_int_equal(f->entries.count, other_entries);

    report_ends(f, whole_job, 1, 10);
    restart(f);
    assert_int_equal(released_nodes(f), 10);
    /* A command stores the whole record, which then includes the reports that are also kept apart. */
    command_as_root(f, VERB_CANCEL, "1");
    report_ends(f, whole_job, 11, 12);
    restart(f);
    assert_int_equal(released_nodes(f), 12);
    report_ends(f, whole_job, 10, 20);
    assert_true(job_state_is_final(job_of(f, 1)->state));
    assert_int_equal(usage_cpu_us(job_of(f, 1)->allocation->other_nodes_usage), 19 * CPU_US);
    map_each (entry, &f->entries)
        assert_null(memmem(entry->key, entry->key_size, "1.1.", 4));
}

TEST(a_wide_job_that_shrinks_drops_its_released_nodes_in_halves)
{
    FIXTURE(f, "NodeName=n[1-101] CPUs=1");
    submit(f, .spec.resources = { .min_nodes = 101, .max_nodes = 101 });
    struct job_changes changes = { { (const char *[]){ "resources.min_nodes" }, 1 },
                                   .values.resources.min_nodes = 1 };
    assert_int_equal(
        command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_UPDATE, .changes = &changes }),
        ERR_NONE);
    report_ends(f, whole_job, 2, 50);
    restart(f);
    assert_int_equal(released_nodes(f), 49);
    report_ends(f, whole_job, 51, 51);
    assert_string_equal(nodes_of(f, 1), "n[1,52-101]");
    report_ends(f, whole_job, 52, 100);
    assert_string_equal(nodes_of(f, 1), "n[1,101]");
    report_ends(f, whole_job, 101, 101);
    assert_string_equal(nodes_of(f, 1), "n1");
    expect_state(f, 1, JOB_RUNNING);
}
