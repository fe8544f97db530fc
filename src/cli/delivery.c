#include "cli/delivery.h"

#include "cli/cli.h"
#include "derive/plot.h"
#include "derive/save.h"
#include "write/output.h"

ort_status ort_destination_check(const ort_destination *to, const ort_query_options *options, ort_error *err) {
    ort_operation_options operation = {*options, to->replace, to->queried};
    if (to->out) ORTHANT_TRY(ort_output_check(to->out, &operation, err));
    return to->plot ? ort_plot(NULL, to->plot, &operation, err) : ORTHANT_OK;
}

ort_status ort_deliver(const ort_results *results, const ort_destination *to, const ort_query_options *options,
                       ort_error *err) {
    ort_operation_options operation = {*options, to->replace, to->queried};
    if (!to->out) (to->as_json ? ort_results_write_json : ort_results_write_text)(results, stdout);
    if (to->out || to->plot) ort_catch_interrupts();
    if (to->out) ORTHANT_TRY(ort_results_save(results, to->out, &operation, err));
    if (to->out && to->as_json) ort_results_write_scan_json(results, stdout);
    return to->plot ? ort_plot(results, to->plot, &operation, err) : ORTHANT_OK;
}
