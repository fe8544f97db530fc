#include "admin/info.h"

#include "cli/opening.h"

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ORTHANT_TRY(ort_expect_operands(arguments, 1, SIZE_MAX, "give one dataset, or files: orthant info DATASET", err));
    ort_dataset *dataset;
    ORTHANT_TRY(ort_open_operands(arguments->operands.items, arguments->operands.count, arguments->options->build.tree,
                                  ort_query_options_in(arguments)->threads, &dataset, err));
    ort_status status = ort_info_write(dataset, arguments->options->command.json, stdout, err);
    ort_dataset_close(dataset);
    return status;
}

const ort_command ort_info_command = {
    "info",
    "describe a dataset: its columns or variables, and its sources",
    "Usage: orthant info DATASET [OPTIONS]\n"
    "       orthant info FILE... [OPTIONS]\n\n",
    run,
    ORTHANT_FOR_INFO,
};
