/* Homes, the table of holdings, and each policy. */
#include <math.h>

#include "cluster/placement.h"
#include "support.h"

enum { TASKS = 40, SHARDS = 20000 };

static const ort_node_facts nodes[] = {{11, 1}, {12, 1}, {13, 2}, {14, 4}};

static void homes_follow_threads_and_a_new_node_takes_only_its_share(void **state) {
    (void)state;
    double counts[4] = {0}, together = 0;
    for (uint64_t shard = 0; shard < SHARDS; shard++) {
        uint32_t before = ort_home_of(shard, nodes, 3), after = ort_home_of(shard, nodes, 4);
        assert_true(after == before || after == 3);
        counts[after]++;
        together += ort_home_of(shard, nodes, 2) == ort_home_of(shard + 1, nodes, 2);
    }
    for (int i = 0; i < 4; i++) assert_true(fabs(counts[i] / SHARDS - nodes[i].threads / 8.0) < 0.015);
    assert_true(fabs(together / SHARDS - 0.5) < 0.015);
    assert_int_equal(ort_home_of(1, &(ort_node_facts){11, 0}, 1), ORTHANT_NOBODY);
}

/* Node 0 holds the first `held` shards. */
static ort_placer *placer_of(ort_policy policy, ort_holdings *table, uint32_t held, uint32_t uses) {
    ort_placement_demand tasks[TASKS];
    for (uint32_t i = 0; i < TASKS; i++) {
        tasks[i] = (ort_placement_demand){100 + i, 10};
        if (i < held) assert_true(ort_holdings_set(table, (ort_holding){100 + i, 10, 0, uses}));
    }
    ort_placer *placer = ort_placer_make(&policy, table, tasks, TASKS);
    assert_true(ort_placer_arrange(placer, nodes, 4));
    return placer;
}

/* A bit for each task that the node gets. */
static uint64_t drain(ort_placer *placer, uint32_t node, double now) {
    uint64_t taken = 0;
    for (uint32_t task; (task = ort_placer_next(placer, node, 0, now)) != ORTHANT_NOBODY; taken |= (uint64_t)1 << task)
        assert_false(taken >> task & 1);
    return taken;
}

static void each_policy_gives_up_held_tasks_in_its_own_time(void **state) {
    (void)state;
    const uint64_t all = ((uint64_t)1 << TASKS) - 1, held = 0x3ff;
    const struct {
        ort_policy policy;
        uint64_t at_once, later;
    } cases[] = {{{ORTHANT_LOCALITY_NONE}, all, 0},
                 {{ORTHANT_LOCALITY_STRICT}, all - held, 0},
                 {{ORTHANT_LOCALITY_DELAY, 2}, all - held, held},
                 {{ORTHANT_LOCALITY_STRICT, .hot_uses = 5}, all, 0},
                 {{ORTHANT_LOCALITY_STRICT, .hot_uses = 6}, all - held, 0}};
    for (size_t i = 0; i < ORTHANT_COUNT(cases); i++) {
        ort_holdings table = {0};
        ort_placer *placer = placer_of(cases[i].policy, &table, 10, 5);
        assert_int_equal(ort_placer_bytes_waiting(placer), 10 * TASKS);
        assert_int_equal(drain(placer, 1, 50), cases[i].at_once);
        assert_int_equal(drain(placer, 1, 51.9), 0);
        assert_int_equal(drain(placer, 1, 52), cases[i].later);
        assert_int_equal(drain(placer, 0, 52), all - cases[i].at_once - cases[i].later);
        ort_placer_free(placer);
        ort_holdings_free(&table);
    }
}

static void copies_share_the_load_and_a_lost_holder_counts_for_nothing(void **state) {
    (void)state;
    ort_holdings table = {0};
    for (uint32_t i = 0; i < TASKS; i++) {
        assert_true(ort_holdings_set(&table, (ort_holding){100 + i, 10, 1}));
        assert_true(ort_holdings_set(&table, (ort_holding){100 + i, 3, 2}));
    }
    ort_placer *placer = placer_of((ort_policy){ORTHANT_LOCALITY_STRICT}, &table, TASKS, 0);
    assert_int_equal(drain(placer, 2, 0), 0);
    assert_int_equal(drain(placer, 1, 0), 0x5555555555);
    ort_placer_return(placer, 2);
    ort_placer_drop(placer, 1);
    ort_holdings_forget(&table, 1);
    assert_true(ort_placer_arrange(placer, (ort_node_facts[]){{11, 0}, {12, 1}, {13, 2}, {14, 4}}, 4));
    assert_int_equal(drain(placer, 1, 0), 0);
    assert_int_equal(drain(placer, 2, 0), 0xaaaaaaaaac);
    ort_placer_free(placer);
    ort_holdings_free(&table);
}

static void a_node_fetches_from_peers_on_a_quarter_of_its_threads(void **state) {
    (void)state;
    ort_holdings table = {0};
    ort_placer *placer = placer_of((ort_policy){ORTHANT_LOCALITY_DELAY}, &table, TASKS, 0);
    assert_true(ort_placer_arrange(placer, (ort_node_facts[]){{11, 1}, {12, 1}, {13, 8}}, 3));
    assert_int_equal(ort_placer_next(placer, 1, 1, 0), ORTHANT_NOBODY);
    assert_int_equal(ort_placer_next(placer, 2, 2, 0), ORTHANT_NOBODY);
    assert_int_equal(ort_placer_next(placer, 1, 0, 0), TASKS - 1);
    assert_int_equal(ort_placer_next(placer, 2, 1, 0), TASKS - 2);
    assert_int_equal(ort_placer_next(placer, 0, 1, 0), 0);
    ort_placer_free(placer);
    ort_holdings_free(&table);
}

static void a_shorter_job_goes_first_and_of_like_ones_the_older(void **state) {
    (void)state;
    const ort_policy *usual = &ort_usual_policy, in_order = {0};
    const double now = 1.8e9;
    assert_true(ort_job_rank(usual, now + 1e6, 800) < ort_job_rank(usual, now, 1000));
    assert_true(ort_job_rank(usual, now, UINT64_MAX) < ort_job_rank(usual, now + 0.01, UINT64_MAX - 9));
    assert_true(ort_job_rank(&in_order, now, 1000) < ort_job_rank(&in_order, now + 1, 800));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(homes_follow_threads_and_a_new_node_takes_only_its_share),
        cmocka_unit_test(each_policy_gives_up_held_tasks_in_its_own_time),
        cmocka_unit_test(copies_share_the_load_and_a_lost_holder_counts_for_nothing),
        cmocka_unit_test(a_node_fetches_from_peers_on_a_quarter_of_its_threads),
        cmocka_unit_test(a_shorter_job_goes_first_and_of_like_ones_the_older),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
