#include "derive/save.h"

#include "dataset/inputs.h"
#include "derive/destination.h"
#include "formats/out/attributes.h"
#include "views/results.h"

typedef struct request {
    const ort_results *results;
    const char *out;
    const ort_operation_options *options;
} request;

static ort_rows *marked_lossy(ort_rows *rows, const char *lossy) {
    ort_state_lossy(rows->scope, &rows->attributes, lossy);
    for (size_t i = 0; i < rows->column_count; i++)
        ort_state_lossy(rows->scope, &rows->columns[i].field.attributes, lossy);
    return rows;
}

static void save(ort_scope *scope, const void *context) {
    const request *asked = context;
    const ort_result *results = asked->results->items;
    size_t count = asked->results->program->result_count;
    if (!results || !count) ort_raise(scope, ORTHANT_INVALID, "there are no results to write");
    ort_scope_reads(scope, asked->results->program->inputs);
    ort_output *output = ort_open_destination(scope, asked->out, asked->options->replace);
    const char *lossy = asked->results->program->lossy;
    if (lossy && output->format && output->format->drops_attributes)
        ort_scope_say(scope, "the results rest on lossy values, with the errors %s, which this format cannot record",
                      lossy);
    bool one_listing = count == 1 && !results->spec->key_count &&
                       (results->spec->kind == ORTHANT_RESULT_SELECT || results->spec->kind == ORTHANT_RESULT_TOP);
    if (output->format && output->format->holds_many_tables) {
        ort_rows **tables = ort_scope_zeroed(scope, count, sizeof *tables);
        for (size_t i = 0; i < count; i++)
            tables[i] = results[i].spec->kind == ORTHANT_RESULT_HIST ? ort_rows_of_histogram(scope, &results[i])
                                                                     : ort_rows_of_results(scope, &results[i], 1);
        ort_output_tables(output, tables, count);
    } else if (ort_output_holds_tables(output) || (output->dataset && one_listing)) {
        ort_output_rows(output, marked_lossy(ort_rows_of_results(scope, results, count), lossy), NULL);
    } else {
        ort_output_grid(output, ort_grid_of_results(scope, asked->results, asked->options->queried), NULL);
    }
}

ort_status ort_results_save(const ort_results *results, const char *out, const ort_operation_options *options,
                            ort_error *err) {
    return ort_operate(options, save, &(request){results, out, options}, err);
}
