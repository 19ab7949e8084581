/* node.c: tests of the condition that every listing derives a node's state from. */
#include "model/node.h"

#include "unit.h"

static struct node connected_node(void)
{
    static const struct machine machine;
    return (struct node){ .machine = &machine, .responding = true, .hardware.cpus = 4 };
}

TEST(a_node_is_idle_mixed_or_allocated_by_the_cpus_that_jobs_hold)
{
    struct node node = connected_node();
    assert_int_equal(node_condition(&node), NODE_IS_IDLE);
    node.used_cpus = 1;
    assert_int_equal(node_condition(&node), NODE_IS_MIXED);
    node.used_cpus = 4;
    node.drain = true;
    assert_int_equal(node_condition(&node), NODE_IS_ALLOCATED | NODE_IS_DRAIN);
}

TEST(a_node_in_maintenance_is_unavailable_but_needs_no_attention)
{
    struct node node = connected_node();
    node.reserved = true;
    assert_false(node_condition(&node) & NODE_UNAVAILABLE_FLAGS);
    node.in_maintenance = true;
    assert_true(node_condition(&node) & NODE_UNAVAILABLE_FLAGS);
    assert_false(node_condition(&node) & NODE_ATTENTION_FLAGS);
}

TEST(a_node_without_an_agent_needs_attention_unless_its_pool_has_switched_it_off)
{
    struct node node = { 0 };
    assert_int_equal(node_condition(&node), NODE_IS_UNKNOWN | NODE_IS_NOT_RESPONDING);
    assert_true(node_condition(&node) & NODE_ATTENTION_FLAGS);
    node.power = POWER_OFF;
    assert_int_equal(node_condition(&node), NODE_IS_IDLE | NODE_IS_POWERED_DOWN);
    assert_false(node_condition(&node) & NODE_ATTENTION_FLAGS);
    assert_true(node_condition(&node) & NODE_UNAVAILABLE_FLAGS);
}
