/* Connecting keeps a minimum, a maximum and a sum. Here they are the greatest low score, negated; the greatest high
 * score; and the count of the cells whose low score is above 0. */
#include "abstracts/regions/scores.h"

#include <math.h>

#include "base/sort.h"
#include "exec/execute.h"
#include "result/connect.h"

static void release(void *thing) {
    ort_scores *scores = thing;
    ort_buffer_free(&scores->stretches);
    ort_buffer_free(&scores->spare);
    ort_buffer_free(&scores->connected);
}

ort_scores *ort_scores_open(ort_scope *scope, const ort_loop_space *space, const ort_query_options *options) {
    ort_scores *scores = ort_scope_zeroed(scope, 1, sizeof *scores);
    *scores = (ort_scores){space, PTHREAD_MUTEX_INITIALIZER};
    scores->budget.left = ort_results_memory(options);
    scores->stretches.budget = scores->spare.budget = scores->connected.budget = &scores->budget;
    ort_scope_defer(scope, release, scores);
    return scores;
}

static double clamped(double score) { return score > 0 ? ORTHANT_MIN(score, 1) : 0; }

static ort_status status_of(ort_scores *scores, bool failed, ort_error *err) {
    return failed ? ort_budget_explain(&scores->budget, ort_no_memory(err), err) : ORTHANT_OK;
}

ort_status ort_scores_add(ort_scores *scores, size_t count, const int64_t *places, const double *low,
                          const double *high, ort_error *err) {
    uint64_t run_end = 0;
    ort_stretch *last = NULL;
    pthread_mutex_lock(&scores->lock);
    for (size_t i = 0; i < count; i++) {
        if (!(high[i] > 0)) continue;
        ort_stretch cell = {(uint64_t)places[i], 1, -clamped(low[i]), clamped(high[i]), low[i] > 0};
        if (last && last->position + last->length == cell.position && cell.position < run_end) {
            *last = (ort_stretch){last->position, last->length + 1, ORTHANT_MIN(last->min, cell.min),
                                  ORTHANT_MAX(last->max, cell.max), last->sum + cell.sum};
            continue;
        }
        if (!(last = ort_buffer_extend(&scores->stretches, sizeof cell))) break;
        *last = cell;
        run_end = ort_end_of_run(scores->space, cell.position);
    }
    ort_status status = status_of(scores, scores->stretches.failed, err);
    pthread_mutex_unlock(&scores->lock);
    return status;
}

static ort_kept_region kept_of(const ort_loop_space *space, const ort_region *region) {
    ort_kept_region kept = {region->cells, (uint64_t)region->sum, fabs(region->min), region->max};
    for (unsigned d = 0; d < space->rank; d++) {
        uint64_t steps = space->layout.extent[d];
        kept.start[d] = region->low[d];
        kept.steps[d] = (region->high[d] + steps - region->low[d]) % steps + 1;
    }
    return kept;
}

void ort_scores_connect(ort_scope *scope, ort_scores *scores, ort_region_list *list) {
    size_t count = scores->stretches.size / sizeof(ort_stretch);
    bool has_room = ort_sort_records(&scores->stretches, &scores->spare, sizeof(ort_stretch) / sizeof(uint64_t), 0) &&
                    ort_buffer_reset(&scores->spare, (count + 1) * sizeof(size_t));
    ORTHANT_DO(scope, status_of(scores, !has_room, ort_scope_error(scope)));
    const ort_stretch *all = (const ort_stretch *)scores->stretches.bytes;
    for (size_t i = 1; i < count; i++)
        if (all[i].position < all[i - 1].position + all[i - 1].length)
            ort_raise(scope, ORTHANT_BAD_DATA, "the cell at position %zu in C order has two scores",
                      (size_t)all[i].position);
    ort_connect(scores->space, all, count, (size_t *)scores->spare.bytes, &scores->connected, &scope->trap);
    const ort_region *regions = (const ort_region *)scores->connected.bytes;
    for (size_t i = 0; i < scores->connected.size / sizeof *regions; i++)
        if (regions[i].cells)
            *(ort_kept_region *)ort_trap_memory(&scope->trap,
                                                ort_buffer_extend(list->regions, sizeof(ort_kept_region))) =
                kept_of(scores->space, &regions[i]);
}
