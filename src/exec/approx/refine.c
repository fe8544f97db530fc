#include "exec/approx/refine.h"

#include "base/sort.h"
#include "prune/leaf_bounds.h"
#include "result/bounds.h"

static ort_status refuse(const ort_program *program, const ort_result_spec *spec, const char *message, const char *hint,
                         ort_error *err) {
    ort_source_report(&program->source, spec->at, message, hint, err);
    return ORTHANT_INVALID;
}

ort_status ort_check_boundable(const ort_program *program, ort_error *err) {
    for (const ort_result_spec *spec = program->results; spec < program->results + program->result_count; spec++)
        if (!ort_result_kinds[spec->kind].can_be_bounded)
            return refuse(program, spec, "this result cannot be bounded",
                          "count, total, mean, stats and hist can; ask for the others in an exact query", err);
    return ORTHANT_OK;
}

void ort_bound_unread_leaf(ort_worker *w, ort_unread_leaf *leaf) {
    for (const ort_sink **sink = w->job.sinks; sink < w->job.sinks + w->job.sink_count; sink++) {
        ort_tally *tally = &w->feed.tallies[(*sink)->result];
        if (ort_add_leaf_bounds(&w->feed.pruner, *sink, leaf->code, tally)) continue;
        leaf->importance = INFINITY;
        w->ungrouped = tally->spec;
    }
}

static void drop_bounds_of_read_leaves(ort_tally *tally, const ort_unread *unread) {
    ort_leaf_bounds *all_bounds = (ort_leaf_bounds *)tally->records.bytes;
    size_t kept = 0;
    for (size_t i = 0; i < tally->records.size / sizeof *all_bounds; i++)
        if (all_bounds[i].leaf == ORTHANT_NO_LEAF || ort_unread_find(unread, all_bounds[i].leaf))
            all_bounds[kept++] = all_bounds[i];
    tally->records.size = kept * sizeof *all_bounds;
}

/* Gives how much importance must be read. */
static double estimate(ort_worker *all, ort_results *results) {
    ort_unread *unread = &all->unread;
    double needed = 0;
    for (size_t i = 0; i < ort_unread_count(unread); i++) ort_unread_at(unread, i)->importance = 0;
    for (size_t i = 0; i < results->program->result_count; i++) {
        ort_tally *tally = &all->feed.tallies[i];
        drop_bounds_of_read_leaves(tally, unread);
        needed += ort_tally_estimate(tally, all->task->options->tolerance, results, &results->items[i]);
        const ort_leaf_bounds *all_bounds = (const ort_leaf_bounds *)tally->records.bytes;
        for (size_t k = 0; k < tally->records.size / sizeof *all_bounds; k++)
            if (all_bounds[k].leaf != ORTHANT_NO_LEAF)
                ort_unread_find(unread, all_bounds[k].leaf)->importance += all_bounds[k].importance;
    }
    return needed;
}

void ort_refine(ort_worker *all, ort_results *results, ort_unread *next) {
    enum { LEAST_GROWTH = 8 }; /* a round reads an eighth more at least, so there are few */
    ort_trap *trap = &all->feed.trap;
    double tolerance = all->task->options->tolerance;
    if (all->ungrouped && isinf(tolerance))
        ort_trap_raise(
            trap,
            refuse(
                results->program, all->ungrouped,
                "the abstracts do not tell which groups of this result the rows are in",
                "group by whole leaves, such as by time or by a sorted column; or give --tolerance, which reads the leaves that it must",
                trap->err));
    size_t words = ort_unread_size(&all->unread) / sizeof(uint64_t);
    ort_trap_memory(trap, ort_sort_records(&all->unread.records, &next->records, words, 0) ? all : NULL);
    next->records.size = 0;
    double needed = all->ungrouped ? INFINITY : estimate(all, results);
    all->ungrouped = NULL;
    if (!(needed > 0) || isinf(tolerance)) return;
    const ort_query_options *options = all->task->options;
    if (!ort_unread_count(&all->unread) && tolerance > 0 && options->on_warning)
        options->on_warning(options->context, "the stored error keeps some bounds wider than the tolerance");
    ort_unread_choose(&all->unread, needed, 1 + all->leaves_read / LEAST_GROWTH, next, trap);
}
