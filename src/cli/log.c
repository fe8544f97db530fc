#include "admin/log.h"

#include "cli/cli.h"

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char *location = arguments->operands.items[0];
    ort_dataset *dataset;
    ORTHANT_TRY(ort_expect_operands(arguments, 1, 1, "give one dataset: orthant log DATASET", err));
    ORTHANT_TRY(ort_dataset_load(location, &dataset, err));
    ort_status status = ort_log_write(dataset, arguments->options->command.json, stdout, err);
    ort_dataset_close(dataset);
    return status;
}

const ort_command ort_log_command = {
    "log",           "list a dataset's versions; DATASET@N opens one", "Usage: orthant log DATASET [OPTIONS]\n\n", run,
    ORTHANT_FOR_LOG,
};
