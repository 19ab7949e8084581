#include "core/node_events.h"
#include "core/fixture.h"
#include "core/leases.h"

#define TWO_NODES "NodeName=n[1-2] CPUs=1 RealMemory=1000\n"

static void order_node(struct fixture *f, enum node_verb verb, const char *reason)
{
    assert_true(core_order_nodes(f->core, f->now_ms, &root_caller, &(struct node_order){ "n1", verb, reason },
                                 &f->err));
    settle(f);
}

static const struct node *n1(struct fixture *f)
{
    settle(f);
    return core_node_record(f->core, "n1");
}

TEST(leases_run_out_in_order_and_are_never_shortened)
{
    AUTO_ARENA struct arena arena = { 0 };
    struct leases leases = { 0 };
    leases_renew(&leases, "long", 0, 100);
    leases_renew(&leases, "long", 1000, 1);
    leases_renew(&leases, "short", 0, 10);
    leases_renew(&leases, "endless", 0, 1);
    leases_renew(&leases, "endless", 0, 0);
    assert_null(leases_take_expired(&leases, 10000, &arena));
    assert_string_equal(leases_take_expired(&leases, 100000, &arena), "short");
    assert_null(leases_take_expired(&leases, 100000, &arena));
    assert_string_equal(leases_take_expired(&leases, INT64_MAX, &arena), "long");
    assert_null(leases_take_expired(&leases, INT64_MAX, &arena));
    leases_free(&leases);
}

TEST(downing_a_silent_node_frees_its_job_only_after_the_lease)
{
    FIXTURE(f, TWO_NODES);
    submit(f);
    core_node_disconnected(f->core, "n1");
    order_node(f, NODE_DOWN, "smoke");
    expect_state(f, 1, JOB_COMPLETING);
    core_node_lost(f->core, f->now_ms, "n1");
    settle(f);
    assert_string_equal(nodes_of(f, 1), "n2");
    connect_node(f, "n1", "first", "");
    assert_true(n1(f)->down);
    assert_string_equal(n1(f)->reason, "smoke");
}

TEST(without_leases_downing_a_silent_node_frees_its_job)
{
    FIXTURE(f, TWO_NODES "SlurmdTimeout=0\n");
    submit(f);
    core_node_disconnected(f->core, "n1");
    order_node(f, NODE_DOWN, "smoke");
    assert_string_equal(nodes_of(f, 1), "n2");
}

TEST(a_lost_node_returns_by_itself_and_keeps_its_drain)
{
    FIXTURE(f, TWO_NODES);
    order_node(f, NODE_DRAIN, "new disks");
    core_node_lost(f->core, f->now_ms, "n1");
    assert_true(n1(f)->down);
    restart(f);
    connect_node(f, "n1", "second", "");
    assert_false(n1(f)->down);
    assert_string_equal(n1(f)->reason, "new disks");
}

TEST(a_health_check_resumes_only_what_it_drained)
{
    FIXTURE(f, TWO_NODES);
    core_node_checked(f->core, f->now_ms, "n1", "too hot");
    assert_string_equal(n1(f)->reason, "too hot");
    restart(f);
    core_node_checked(f->core, f->now_ms, "n1", NULL);
    assert_false(n1(f)->drain);

    core_node_checked(f->core, f->now_ms, "n1", "too hot");
    order_node(f, NODE_DRAIN, "new fans");
    core_node_checked(f->core, f->now_ms, "n1", NULL);
    assert_string_equal(n1(f)->reason, "new fans");

    order_node(f, NODE_RESUME, NULL);
    core_node_failed(f->core, f->now_ms, "n1", "the Prolog failed");
    core_node_checked(f->core, f->now_ms, "n1", NULL);
    assert_true(n1(f)->drain);
}
