#include "derive/define.h"

#include <string.h>

#include "dataset/deferred.h"
#include "definitions/list.h"
#include "views/stored_rows.h"
#include "write/commit.h"
#include "write/output.h"

typedef struct request {
    ort_dataset *dataset;
    const ort_define_options *options;
} request;

static void define_column(ort_computed *value, const char *name, ort_output *output) {
    ort_work *work = value->work;
    ort_event_choice choice = output ? ort_choose_all_events(work, value->dataset, output->dataset, name)
                                     : (ort_event_choice){value->dataset};
    choice.added = value;
    choice.added_name = name;
    ort_rows *rows = ort_rows_of_events(work, &choice);
    json_t *provenance = ort_work_provenance(work, value->dataset);
    if (output) ort_output_rows(output, rows, provenance);
    else ort_store_rows(work, value->dataset, rows, provenance, true);
}

static void define_variable(ort_computed *value, const char *name, ort_output *output) {
    ort_work *work = value->work;
    ort_grid *grid = ort_work_grid(work, value->dataset);
    ort_assembly *assembly = ort_assembly_make(work, grid->attributes);
    for (size_t i = 0; output && i < grid->variable_count; i++)
        if (strcmp(grid->variables[i].name, name) != 0) ort_assembly_borrow(assembly, grid, i);
    ort_computed_locate_like(value, grid, grid);
    ort_computed_add(value, name, grid, assembly);
    json_t *provenance = ort_work_provenance(work, value->dataset);
    if (output) ort_output_grid(output, &assembly->grid, provenance);
    else ort_store_grid(work, value->dataset, &assembly->grid, provenance, true);
}

static void keep_definition(ort_work *work, ort_dataset *dataset, const char *name, const ort_runnable *script,
                            ort_dataset *target) {
    ort_kept_script *kept = ort_keep_script(work, dataset, script, ORTHANT_GOAL_VALUE);
    if (ort_kept_reads_own_abstract(kept)) kept = NULL; /* abstracts are brought up to date after the columns */
    ort_definition_list *list = target == dataset ? &ort_definitions_load(work, dataset)->columns
                                                  : ort_definitions_for_copy(work, dataset, true);
    ort_definitions_add(work, list, dataset, name, kept, dataset->is_grid && target == dataset);
    ort_work_define(work, target, list);
}

static void define(ort_work *work, const void *context) {
    ort_dataset *dataset = ((const request *)context)->dataset;
    const ort_define_options *options = ((const request *)context)->options;
    if (!options->out) ORTHANT_DO(work, ort_dataset_check_changeable(dataset, ort_work_error(work)));
    const char *name = ort_new_column_name(work, dataset, options->name);
    const ort_column *existing;
    ORTHANT_DO(work, ort_dataset_find(dataset, name, &existing, ort_work_error(work)));
    if (existing && !options->operation.replace)
        ort_raise(work, ORTHANT_CONFLICT, "the dataset has '%s' already; --replace defines it anew", name);
    ort_runnable *script =
        ort_work_copy(work, &(ort_runnable){options->script, options->operation.query}, sizeof *script);
    script->options.carried_files = ort_work_buffer(work);
    ort_computed *value = ort_computed_open(work, dataset, script->text, &script->options, false);
    ort_work_reads(work, value->facts.inputs);
    ort_output *output = options->out ? ort_output_open(work, options->out, options->operation.replace) : NULL;
    if (!output || output->dataset) keep_definition(work, dataset, name, script, output ? output->dataset : dataset);
    (dataset->is_grid ? define_variable : define_column)(value, name, output);
}

ort_status ort_define(ort_dataset *dataset, const ort_define_options *options, ort_error *err) {
    return ort_operate(&options->operation, define, &(request){dataset, options}, err);
}
