/* Tests of running jobs that change size. */
#include "core/fixture.h"

TEST(a_job_is_charged_for_what_it_held_when_it_held_it)
{
    FIXTURE(f, "NodeName=n[1-2] CPUs=4");
    uint64_t id = submit(f, .spec.resources = { .min_nodes = 2, .tasks_per_node = 4 });
    take_effects(f);
    pass_seconds(f, 100);
    struct job_changes changes = { { (const char *[]){ "resources.min_nodes" }, 1 },
                                   .values.resources.min_nodes = 1 };
    assert_int_equal(
        command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_UPDATE, .changes = &changes }),
        ERR_NONE);
    expect_effects(f, "run 1 n1; stop 1 n2");
    pass_seconds(f, 10); /* The job holds the node until its processes there have gone. */
    report_exit(f, "n2", (struct run_exit){ { id, 1 }, .stop = STOP_FINISHED });
    assert_string_equal(nodes_of(f, id), "n1");
    restart(f);
    connect_node(f, "n1", "first", "1");
    pass_seconds(f, 1000);
    finish(f, id, 0);
    expect_state(f, id, JOB_COMPLETED);
    assert_int_equal(job_resource_time(job_of(f, id), f->now_ms).cpu_ms / 1000, 8 * 110 + 4 * 1000);
}

static enum error_code keep_nodes(struct fixture *f, const char *nodes)
{
    struct job_changes changes = { { (const char *[]){ "resources.nodelist" }, 1 },
                                   .values.resources.nodelist = nodes };
    return command_as_given(f, &owner_caller, "1", (struct job_command){ VERB_UPDATE, .changes = &changes });
}

TEST(a_job_keeps_the_nodes_that_it_names_if_it_holds_them_all)
{
    FIXTURE(f, "NodeName=n[1-4] CPUs=1");
    submit(f, .spec.resources.min_nodes = 3);
    take_effects(f);
    assert_int_equal(keep_nodes(f, "n[1,4]"), ERR_NO_NODE);
    assert_string_equal(f->err.text, "the job does not hold n4; to get more, use `rota grow`");
    assert_int_equal(keep_nodes(f, "n3,n1,n3"), ERR_NONE);
    expect_effects(f, "run 1 n1; stop 1 n2; run 1 n3");
}
