#include "exec/approx/original_leaves.h"

#include "base/threads.h"
#include "prune/needs.h"

typedef struct scan {
    ort_walk walk;
    ort_original_visitor visit;
    void *context;
} scan;

/* One thread's. */
typedef struct visitor {
    scan *shared;
    ort_trap trap;
    ort_pruner pruner;
    ort_run run;
    ort_leaf leaf;
} visitor;

static void visit_leaf(visitor *self, size_t index) {
    const ort_box *box = &self->run.boxes[index];
    if (box->cells) ort_run_enter(&self->run, index, &self->pruner);
    if (!box->cells || !ort_must_read(&self->pruner)) {
        ort_leaf_skip(&self->leaf);
        return;
    }
    ort_leaf_enter(&self->leaf, &self->run, index);
    self->shared->visit(self->shared->context, &self->leaf, &self->pruner, box, &self->trap);
}

static void visit_runs(visitor *self) {
    ort_walk *walk = &self->shared->walk;
    ort_trap *trap = &self->trap;
    ort_trap_check(trap, ort_pruner_init(&self->pruner, walk->program, true, trap->err));
    self->pruner.of_originals = true;
    ort_trap_check(trap, ort_run_init(&self->run, walk->program, trap->err));
    ort_leaf_init(&self->leaf, walk->program, trap);
    do {
        ort_trap_check(trap, ort_walk_next(walk, &self->pruner, &self->run, trap->err));
        for (size_t i = 0; i < self->run.count; i++) {
            ort_trap_check(trap, ort_check_interrupt(trap->err));
            visit_leaf(self, i);
        }
    } while (self->run.count);
}

static ort_status attempt(visitor *self) {
    if (!setjmp(self->trap.exit)) visit_runs(self);
    return self->trap.status;
}

static ort_status work(void *context, int thread, ort_error *err) {
    (void)thread;
    visitor self = {context, {.err = err}};
    ort_status status = attempt(&self);
    ort_walk_stop(&self.shared->walk);
    ort_leaf_free(&self.leaf);
    ort_run_free(&self.run);
    ort_pruner_free(&self.pruner);
    return status;
}

ort_status ort_visit_original_leaves(const ort_program *program, const ort_box *window, int threads,
                                     ort_original_visitor visit, void *context, ort_error *err) {
    scan shared = {.visit = visit, .context = context};
    threads = ort_thread_count(threads);
    ORTHANT_TRY(ort_program_request_recall(program, NULL, window, true, err));
    ort_status status = ort_walk_init(&shared.walk, program, window, threads, err);
    if (status == ORTHANT_OK) status = ort_walk_start_prefetcher(&shared.walk, err);
    if (status == ORTHANT_OK) status = ort_run_threads(threads, work, &shared, err);
    ort_walk_free(&shared.walk);
    return status;
}
