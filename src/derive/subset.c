#include "derive/subset.h"

#include <inttypes.h>
#include <string.h>

#include "abstracts/definitions/list.h"
#include "abstracts/kind.h"
#include "abstracts/updates.h"
#include "dataset/archived.h"
#include "dataset/coarse.h"
#include "dataset/inputs.h"
#include "derive/destination.h"
#include "formats/out/attributes.h"
#include "formats/stored_grid.h"
#include "store/tape/recall.h"
#include "views/crop.h"
#include "views/globs.h"
#include "views/stored_rows.h"

typedef struct request {
    ort_dataset *dataset;
    const char *out;
    const ort_subset_options *options;
} request;

static bool *choose(ort_scope *scope, const request *asked, const char **names, size_t count) {
    return ort_choose_by_globs(scope, asked->options->columns, asked->options->column_count, names, count,
                               asked->dataset->is_grid);
}

static ort_rows *chosen_rows(ort_scope *scope, const request *asked, ort_computed *condition, bool with_files) {
    ort_event_choice choice = ort_choose_all_events(scope, asked->dataset, with_files, NULL);
    const char **names = ort_scope_zeroed(scope, choice.column_count, sizeof *names);
    for (size_t i = 0; i < choice.column_count; i++) names[i] = choice.columns[i]->name;
    const bool *chosen = choose(scope, asked, names, choice.column_count);
    size_t kept = 0;
    for (size_t i = 0; i < choice.column_count; i++)
        if (chosen[i] || strcmp(names[i], ORTHANT_FILE_COLUMN) == 0) choice.columns[kept++] = choice.columns[i];
    choice.column_count = kept;
    choice.condition = condition;
    choice.first_row = asked->options->first_row;
    choice.end_row = asked->options->end_row;
    return ort_rows_of_events(scope, &choice);
}

static ort_computed *condition_of(ort_scope *scope, const request *asked) {
    const ort_subset_options *options = asked->options;
    return options->where ? ort_computed_open(scope, asked->dataset, options->where, &options->operation.query, true)
                          : NULL;
}

ort_rows *ort_subset_rows(ort_scope *scope, ort_dataset *dataset, const ort_subset_options *options) {
    request asked = {dataset, NULL, options};
    return chosen_rows(scope, &asked, condition_of(scope, &asked), false);
}

/* With a condition, its script says what is wanted from tape. */
static void request_whole_recall(ort_scope *scope, ort_dataset *dataset, const char *name) {
    const ort_column *column;
    if (!dataset->store->has_tape) return;
    ORTHANT_DO(scope, ort_dataset_find(dataset, name, &column, ort_scope_error(scope)));
    if (column) ORTHANT_DO(scope, ort_dataset_request_recall(dataset, column, NULL, ort_scope_error(scope)));
}

static void subset_events(ort_output *output, const request *asked, ort_computed *condition) {
    ort_scope *scope = output->scope;
    ort_rows *rows = chosen_rows(scope, asked, condition, output->dataset);
    rows->origin = "a subset";
    for (size_t i = 0; condition && i < rows->column_count; i++)
        ort_state_lossy(scope, &rows->columns[i].field.attributes, condition->facts.lossy);
    for (size_t i = 0; !condition && i < rows->column_count; i++)
        request_whole_recall(scope, asked->dataset, rows->columns[i].field.name);
    ort_output_rows(output, rows, condition ? NULL : ort_scope_provenance(scope, asked->dataset));
}

static void subset_grid(ort_output *output, const request *asked, ort_computed *condition) {
    ort_scope *scope = output->scope;
    ort_grid *grid = ort_scope_grid(scope, asked->dataset);
    const char **names = ort_scope_zeroed(scope, grid->variable_count, sizeof *names);
    for (size_t i = 0; i < grid->variable_count; i++) names[i] = grid->variables[i].name;
    bool *chosen = choose(scope, asked, names, grid->variable_count);
    uint8_t *uses = ort_scope_zeroed(scope, grid->variable_count, sizeof *uses);
    for (size_t i = 0; i < grid->variable_count; i++)
        if (chosen[i]) ORTHANT_DO(scope, ort_cf_mark_uses(grid, i, uses, ort_scope_error(scope)));
    for (size_t i = 0; !condition && i < grid->variable_count; i++)
        if (chosen[i] || uses[i])
            ORTHANT_DO(scope, ort_stored_grid_request_recall(grid, i, NULL, ort_scope_error(scope)));
    if (condition) grid = ort_grid_cropped(scope, grid, condition, chosen, uses);
    if (asked->options->column_count) {
        ort_assembly *some = ort_assembly_make(scope, grid->attributes);
        for (size_t i = 0; i < grid->variable_count; i++)
            if (chosen[i] || uses[i]) ort_assembly_borrow(some, grid, i);
        grid = &some->grid;
    }
    ort_output_grid(output, grid, condition ? NULL : ort_scope_provenance(scope, asked->dataset));
}

static ort_dataset *open_level(ort_scope *scope, ort_dataset *dataset, uint64_t level) {
    const ort_named *all, *pyramid = NULL;
    size_t count;
    ORTHANT_DO(scope, ort_named_list(dataset, &all, &count, ort_scope_error(scope)));
    for (size_t i = 0; i < count; i++) {
        if (strcmp(all[i].kind, ORTHANT_PYRAMID_KIND) != 0) continue;
        if (pyramid)
            ort_raise(scope, ORTHANT_INVALID, "the dataset has several pyramids; name the level as DATASET#%s.%" PRIu64,
                      pyramid->name, level);
        pyramid = &all[i];
    }
    if (!pyramid)
        ort_raise(scope, ORTHANT_INVALID,
                  "--level needs a pyramid: make one with 'orthant abstract DATASET NAME --pyramid'");
    if (level > pyramid->child_count)
        ort_raise(scope, ORTHANT_INVALID, "there is no level %" PRIu64 ": the last of pyramid '%s' is %zu", level,
                  pyramid->name, pyramid->child_count);
    ORTHANT_DO(scope, ort_named_require(dataset, pyramid->name, &pyramid, ort_scope_error(scope)));
    return ort_scope_child(scope, dataset, &pyramid->children[level - 1]);
}

static void subset(ort_scope *scope, const void *context) {
    request *asked = ort_scope_copy(scope, context, sizeof *asked);
    const ort_subset_options *options = asked->options;
    ort_scope_reads_dataset(scope, asked->dataset);
    ort_dataset *source = asked->dataset;
    if (options->level) asked->dataset = open_level(scope, asked->dataset, options->level);
    ort_computed *condition = condition_of(scope, asked);
    if (condition) ort_scope_reads(scope, condition->facts.inputs);
    ort_output *output = ort_open_destination(scope, asked->out, options->operation.replace);
    if (output->dataset)
        ort_scope_define(scope, output->dataset,
                         ort_definitions_for_copy(scope, source, !condition && !options->level));
    (asked->dataset->is_grid ? subset_grid : subset_events)(output, asked, condition);
}

ort_status ort_subset(ort_dataset *dataset, const char *out, const ort_subset_options *options, ort_error *err) {
    ort_status status = ort_operate(&options->operation, subset, &(request){dataset, out, options}, err);
    ort_tape_let_go(dataset->store);
    return status;
}
