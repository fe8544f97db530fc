#include "admin/log.h"

#include "cli/cli.h"

enum { JSON = ORTHANT_FIRST_OPTION };

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char *location;
    ort_dataset *dataset;
    ORTHANT_TRY(ort_take_operands(arguments, &location, 1, "give one dataset: orthant log DATASET", err));
    ORTHANT_TRY(ort_dataset_load(location, &dataset, err));
    ort_status status = ort_log_write(dataset, ort_option_text(arguments, JSON), stdout, err);
    ort_dataset_close(dataset);
    return status;
}

const ort_command ort_log_command = {
    "log",
    "list a dataset's versions; DATASET@N opens one",
    "Usage: orthant log DATASET [OPTIONS]\n\n"
    "  --json              print JSON\n",
    (const struct option[]){{"json", no_argument, NULL, JSON}, {0}},
    "",
    run,
};
