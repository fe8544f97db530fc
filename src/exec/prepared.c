#include "exec/prepared.h"

#include <stdlib.h>

#include "base/threads.h"

typedef struct compilation {
    ort_pass *pass;
    const char *text;
    ort_goal goal;
    const ort_query_options *options;
} compilation;

/* The compiler recurses deeply, so it needs the large stack that ort_run_threads gives. */
static ort_status compile(void *context, int thread, ort_error *err) {
    (void)thread;
    const compilation *self = context;
    return ort_compile(self->pass->dataset, self->text, self->goal, self->options, &self->pass->program, err);
}

ort_status ort_prepare(ort_dataset *dataset, const char *text, ort_goal goal, const ort_query_options *options,
                       ort_prepared **out, ort_error *err) {
    ort_prepared *self = calloc(1, sizeof *self + sizeof(ort_pass));
    if (!self) return ort_no_memory(err);
    self->passes[self->pass_count++].dataset = dataset;
    ort_status status = ort_run_threads(1, compile, &(compilation){self->passes, text, goal, options}, err);
    if (status == ORTHANT_OK) *out = self;
    else ort_prepared_free(self);
    return status;
}

static void release(void *prepared) { ort_prepared_free(prepared); }

ort_prepared *ort_scope_prepare(ort_scope *scope, ort_dataset *dataset, const char *text, ort_goal goal,
                                const ort_query_options *options) {
    ort_prepared *prepared = NULL;
    ORTHANT_DO(scope, ort_prepare(dataset, text, goal, options, &prepared, ort_scope_error(scope)));
    ort_scope_defer(scope, release, prepared);
    return prepared;
}

void ort_prepared_free(ort_prepared *prepared) {
    for (size_t i = 0; prepared && i < prepared->pass_count; i++) ort_pass_free(&prepared->passes[i]);
    free(prepared);
}

ort_status ort_prepared_run(ort_prepared *prepared, const ort_task *task, ort_results *results, ort_error *err) {
    ort_pass *pass = ort_last_pass(prepared);
    ort_results *own = results ? results : calloc(1, sizeof *own);
    if (!own) return ort_no_memory(err);
    if (!own->program) own->program = ort_program_share(pass->program);
    ort_status status = ort_execute(pass, task, own, err);
    if (!results) ort_results_free(own);
    return status;
}
