#include "exec/script.h"

#include <math.h>
#include <stdlib.h>

#include "exec/approx/max_error.h"
#include "exec/approx/originals.h"
#include "exec/prepared.h"
#include "exec/recorded_values.h"

struct ort_script {
    ort_dataset *dataset;
    const char *text;
    ort_goal goal;
    const ort_query_options *options;
    ort_prepared *prepared;
    const ort_runner *runner; /* NULL if it runs here */
    ort_recorded_values *recorded;
};

static ort_status open_script(ort_script script, ort_script **out, ort_script_facts *facts, ort_error *err) {
    ORTHANT_TRY(ort_prepare(script.dataset, script.text, script.goal, script.options, &script.prepared, err));
    ort_program *program = ort_last_pass(script.prepared)->program;
    *facts = (ort_script_facts){program->results->fields[0], program->space.rank, .keys = program->results->fields,
                                .key_count = program->results->field_count, .error = ort_largest_error(program)};
    for (unsigned d = 0; d < program->space.rank; d++) facts->dimensions[d] = program->space.dimensions[d].number;
    facts->lossy = program->lossy;
    facts->inputs = program->inputs;
    facts->program = program;
    facts->max_error = facts->error > 0 ? INFINITY : 0;
    bool may_bound = facts->error > 0 && script.goal == ORTHANT_GOAL_VALUE && program->space.is_grid;
    ort_status status = may_bound ? ort_max_error_of_script(program, &facts->max_error, err) : ORTHANT_OK;
    ort_script *kept = status == ORTHANT_OK ? malloc(sizeof *kept) : NULL;
    if (!kept) {
        ort_prepared_free(script.prepared);
        return status == ORTHANT_OK ? ort_no_memory(err) : status;
    }
    *kept = script;
    *out = kept;
    return ORTHANT_OK;
}

ort_status ort_script_open(ort_dataset *dataset, const char *text, const ort_query_options *options, bool as_condition,
                           ort_script **out, ort_script_facts *facts, ort_error *err) {
    ort_script script = {dataset, text, as_condition ? ORTHANT_GOAL_CONDITION : ORTHANT_GOAL_VALUE, options,
                         .runner = options->runner};
    return open_script(script, out, facts, err);
}

ort_status ort_script_open_keys(ort_dataset *dataset, const char *text, const ort_query_options *options,
                                ort_script **out, ort_script_facts *facts, ort_error *err) {
    return open_script((ort_script){dataset, text, ORTHANT_GOAL_KEYS, options}, out, facts, err);
}

static ort_status record(ort_script *script, ort_error *err) {
    ort_job_kind kind = script->goal == ORTHANT_GOAL_CONDITION ? ORTHANT_JOB_CONDITION : ORTHANT_JOB_VALUES;
    ort_job_spec spec = {kind, script->dataset, script->text, script->options};
    ort_recorded_values *values = NULL;
    ort_status status = ort_values_record(script->runner, &spec, &values, err);
    if (status == ORTHANT_OK) script->recorded = values;
    else ort_values_close(values);
    return status;
}

ort_status ort_script_run(ort_script *script, const ort_box *window, ort_script_taker take, void *context,
                          ort_error *err) {
    if (script->runner && !script->recorded) ORTHANT_TRY(record(script, err));
    if (script->recorded) return ort_values_replay(script->recorded, window, take, context, err);
    return ort_prepared_run(script->prepared, &(ort_task){script->options, window, take, context}, NULL, err);
}

void ort_script_close(ort_script *script) {
    if (script) ort_values_close(script->recorded);
    if (script) ort_prepared_free(script->prepared);
    free(script);
}
