#include "reorganize/reorganize.h"

#include <inttypes.h>

#include "cli/cli.h"
#include "cli/meter.h"

static ort_status reorganize(const ort_arguments *arguments, ort_build_options *options, ort_error *err) {
    ORTHANT_TRY(ort_expect_operands(arguments, 1, 1,
                                    "give one dataset: orthant reorganize DATASET [--workload QUERY.py...]", err));
    const char *location = arguments->operands.items[0];
    ort_workload *workload = &options->workload;
    workload->only_explains = ort_query_options_in(arguments)->explain;
    workload->as_json = arguments->options->command.json;
    if (workload->as_json && !workload->count)
        return ort_fail(err, ORTHANT_INVALID, "--json gives the cost of a --workload, and there is none");
    ORTHANT_TRY(ort_workload_finish(arguments, options, err));
    ort_dataset *dataset;
    ORTHANT_TRY(workload->only_explains ? ort_dataset_load(location, &dataset, err)
                                        : ort_dataset_open_to_change(location, 0, &dataset, err));
    ort_meter meter;
    ort_meter_start(&meter, options);
    ort_catch_interrupts();
    ort_reorganized done;
    ort_status status = ort_reorganize(dataset, dataset, options, &done, err);
    uint64_t version = dataset->version + 1;
    ort_meter_clear(&meter);
    ort_dataset_close(dataset);
    if (status != ORTHANT_OK || workload->as_json || workload->only_explains) return status;
    if (!done.is_committed) puts("the dataset suits these queries already, and stays as it is");
    else
        printf("version %" PRIu64 " written, in %s; 'orthant gc --keep 1' frees the earlier ones\n", version,
               ort_format_bytes(done.bytes_written).text);
    return ORTHANT_OK;
}

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ort_build_options options;
    ort_status status = ort_options_for_build(arguments->options, &options, err);
    if (status == ORTHANT_OK) status = reorganize(arguments, &options, err);
    ort_abstract_requests_free(&options.abstracts);
    return status;
}

const ort_command ort_reorganize_command = {
    "reorganize",
    "make a new version with the same values in another layout or order",
    "Usage: orthant reorganize DATASET [OPTIONS]\n\n"
    "What the options do not name stays as it is, or is chosen for the workload.\n\n",
    run,
    ORTHANT_FOR_REORGANIZE,
};
