#include "abstracts/regions/lossy_scores.h"

#include "exec/approx/original_leaves.h"

enum { HELD_CELLS = 256 };

/* Only a failure that no original could have escaped is one. */
static void check_cell(ort_pruner *pruner, uint64_t position, ort_trap *trap) {
    const ort_program *program = pruner->program;
    for (const ort_check *check = program->checks; check < program->checks + program->check_count; check++) {
        if (!ort_prune_range(pruner, check->domain).low.i || ort_prune_range(pruner, check->fault).low.i <= 0) continue;
        ort_trap_raise(trap, ort_fail(trap->err, ORTHANT_BAD_DATA,
                                      "the script fails at position %zu in C order; a query there says why",
                                      (size_t)position));
    }
}

static void score_leaf(void *scores, ort_leaf *leaf, ort_pruner *pruner, const ort_box *box, ort_trap *trap) {
    const ort_program *program = pruner->program;
    int64_t places[HELD_CELLS];
    double low[HELD_CELLS], high[HELD_CELLS];
    size_t held = 0;
    for (size_t cell = 0; cell < box->cells; cell++) {
        uint64_t position = ort_cell_position(&program->space.layout, box, cell);
        ort_enter_original_cell(leaf, pruner, cell);
        check_cell(pruner, position, trap);
        ort_interval reach = ort_prune_range(pruner, program->sinks->domain);
        if (reach.high.i) {
            ort_interval score = ort_prune_range(pruner, ort_score_node(program));
            places[held] = (int64_t)position;
            low[held] = reach.low.i ? score.low.f : 0;
            high[held++] = score.high.f;
        }
        if (!held || (held < HELD_CELLS && cell + 1 < box->cells)) continue;
        ort_trap_check(trap, ort_scores_add(scores, held, places, low, high, trap->err));
        held = 0;
    }
}

ort_status ort_score_lossy(const ort_program *program, int threads, ort_scores *scores, ort_error *err) {
    return ort_visit_original_leaves(program, NULL, threads, score_leaf, scores, err);
}
