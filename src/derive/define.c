#include "derive/define.h"

#include <string.h>

#include "abstracts/definitions/list.h"
#include "abstracts/updates.h"
#include "dataset/deferred.h"
#include "dataset/inputs.h"
#include "derive/destination.h"
#include "views/stored_rows.h"

typedef struct request {
    ort_dataset *dataset;
    const ort_define_options *options;
} request;

static void define_column(ort_computed *value, const char *name, ort_output *output) {
    ort_scope *scope = value->scope;
    ort_event_choice choice = output ? ort_choose_all_events(scope, value->dataset, output->dataset, name)
                                     : (ort_event_choice){value->dataset};
    choice.added = value;
    choice.added_name = name;
    ort_rows *rows = ort_rows_of_events(scope, &choice);
    json_t *provenance = ort_scope_provenance(scope, value->dataset);
    if (output) ort_output_rows(output, rows, provenance);
    else ort_store_rows(scope, value->dataset, rows, provenance, true);
}

static void define_variable(ort_computed *value, const char *name, ort_output *output) {
    ort_scope *scope = value->scope;
    ort_grid *grid = ort_scope_grid(scope, value->dataset);
    ort_assembly *assembly = ort_assembly_make(scope, grid->attributes);
    for (size_t i = 0; output && i < grid->variable_count; i++)
        if (strcmp(grid->variables[i].name, name) != 0) ort_assembly_borrow(assembly, grid, i);
    ort_computed_locate_like(value, grid, grid);
    ort_computed_add(value, name, grid, assembly);
    json_t *provenance = ort_scope_provenance(scope, value->dataset);
    if (output) ort_output_grid(output, &assembly->grid, provenance);
    else ort_store_grid(scope, value->dataset, &assembly->grid, provenance, true);
}

static void keep_definition(ort_scope *scope, ort_dataset *dataset, const char *name, const ort_runnable *script,
                            ort_dataset *target) {
    ort_kept_script *kept = ort_keep_script(scope, dataset, script, ORTHANT_GOAL_VALUE);
    if (ort_kept_reads_own_abstract(kept)) kept = NULL; /* abstracts are brought up to date after the columns */
    ort_definition_list *list = target == dataset ? &ort_definitions_load(scope, dataset)->columns
                                                  : ort_definitions_for_copy(scope, dataset, true);
    ort_definitions_add(scope, list, dataset, name, kept, dataset->is_grid && target == dataset);
    ort_scope_define(scope, target, list);
}

static void define(ort_scope *scope, const void *context) {
    ort_dataset *dataset = ((const request *)context)->dataset;
    const ort_define_options *options = ((const request *)context)->options;
    if (!options->out) ORTHANT_DO(scope, ort_dataset_check_changeable(dataset, ort_scope_error(scope)));
    const char *name = ort_new_column_name(scope, dataset, options->name);
    const ort_column *existing;
    ORTHANT_DO(scope, ort_dataset_find(dataset, name, &existing, ort_scope_error(scope)));
    if (existing && !options->operation.replace)
        ort_raise(scope, ORTHANT_CONFLICT, "the dataset has '%s' already; --replace defines it anew", name);
    ort_runnable *script =
        ort_scope_copy(scope, &(ort_runnable){options->script, options->operation.query}, sizeof *script);
    script->options.carried_files = ort_scope_buffer(scope);
    ort_computed *value = ort_computed_open(scope, dataset, script->text, &script->options, false);
    ort_scope_reads(scope, value->facts.inputs);
    ort_output *output = options->out ? ort_open_destination(scope, options->out, options->operation.replace) : NULL;
    if (!output || output->dataset) keep_definition(scope, dataset, name, script, output ? output->dataset : dataset);
    (dataset->is_grid ? define_variable : define_column)(value, name, output);
}

ort_status ort_define(ort_dataset *dataset, const ort_define_options *options, ort_error *err) {
    return ort_operate(&options->operation, define, &(request){dataset, options}, err);
}
