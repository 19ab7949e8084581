/* Tests of a job that runs very many steps at once. */
#include "core/fixture.h"

/* Starts the steps, restarts the core, ends the steps, and returns the bytes stored for each. */
static size_t bytes_per_step(uint32_t count)
{
    FIXTURE(f, "NodeName=n1 CPUs=1");
    submit(f);
    for (uint32_t i = 0; i < count; i++) {
        struct step_request request = { 1, .overlap = true };
        assert_true(core_make_step(f->core, f->now_ms, &owner_caller, &request, &f->arena,
                                   &(struct step_offer){ 0 }, &f->err));
        settle(f);
    }
    assert_int_equal(command_as_root(f, VERB_CANCEL, "1.40"), ERR_NONE);
    restart(f);
    connect_node(f, "n1", "first", "1");
    assert_int_equal(job_of(f, 1)->allocation->steps.count, count);
    assert_int_equal(job_find_step(job_of(f, 1), 40)->desired_stop, STOP_CANCEL);
    for (uint32_t i = 0; i < count; i++)
        report_exit(f, "n1", (struct run_exit){ { 1, 1, maybe_of(i) } });
    restart(f);
    assert_int_equal(job_of(f, 1)->allocation->steps.count, 0);
    assert_int_equal(f->ended_steps.count, count);
    return f->stored_bytes / count;
}

TEST(the_bytes_stored_for_a_step_do_not_grow_with_the_steps_beside_it)
{
    assert_true(bytes_per_step(1000) <= 2 * bytes_per_step(100));
}
