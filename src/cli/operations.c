/* subset, composite and define, which take nearly the same arguments. */

#include "cli/cli.h"
#include "cli/opening.h"
#include "derive/composite.h"
#include "derive/define.h"
#include "derive/subset.h"
#include "ingest/open.h"

static ort_status begin(const ort_arguments *arguments, ort_error *err) {
    static const char *const single[] = {"e", "where", "name", "out"};
    for (size_t i = 0; i < ORTHANT_COUNT(single); i++)
        if (ort_times_given(arguments->options, single[i]) > 1)
            return ort_fail(err, ORTHANT_INVALID, "give %s once",
                            ort_option_spelling(ort_option_named(single[i])).text);
    ort_catch_interrupts();
    return ORTHANT_OK;
}

static ort_status subset(const ort_arguments *arguments, ort_error *err) {
    ORTHANT_TRY(begin(arguments, err));
    ORTHANT_TRY(ort_expect_operands(arguments, 2, 2, "give a dataset and an output: orthant subset DATASET OUT", err));
    const char *const *operands = arguments->operands.items;
    ort_dataset *dataset;
    ORTHANT_TRY(ort_open_operands(operands, 1, NULL, ort_query_options_in(arguments)->threads, &dataset, err));
    ort_status status = ort_subset(dataset, operands[1], &arguments->options->subset, err);
    ort_dataset_close(dataset);
    return status;
}

static ort_status composite(const ort_arguments *arguments, ort_error *err) {
    ORTHANT_TRY(begin(arguments, err));
    ort_options *options = arguments->options;
    const char *name = options->command.name, *script = options->command.script;
    if (arguments->operands.count < 2 || !name || !script)
        return ort_fail(
            err, ORTHANT_INVALID,
            "give an output, grids, a name and a script: orthant composite OUT NAME=DATASET... --name VARIABLE -e SCRIPT");
    const char *const *operands = arguments->operands.items;
    for (size_t i = 1; operands[i]; i++) ORTHANT_TRY(ort_open_other(options, "composite", operands[i], err));
    return ort_composite(operands[0], &(ort_composite_options){name, script, options->subset.operation}, err);
}

static ort_status define(const ort_arguments *arguments, ort_error *err) {
    ORTHANT_TRY(begin(arguments, err));
    const ort_options *options = arguments->options;
    if (arguments->operands.count != 2 || !options->command.script)
        return ort_fail(err, ORTHANT_INVALID,
                        "give a dataset, a name and a script: orthant define DATASET COLUMN -e SCRIPT");
    const char *const *operands = arguments->operands.items;
    ort_define_options definition = {operands[1], options->command.script, options->out, options->subset.operation};
    ort_dataset *dataset;
    ORTHANT_TRY(options->out || ort_names_files(operands[0])
                    ? ort_open_operands(operands, 1, NULL, definition.operation.query.threads, &dataset, err)
                    : ort_dataset_open_to_change(operands[0], 0, &dataset, err));
    ort_status status = ort_define(dataset, &definition, err);
    ort_dataset_close(dataset);
    return status;
}

#define ABOUT_OUT "OUT is a dataset, or a .nc, .zarr, .parquet, .root or .csv file.\n\n"

const ort_command ort_subset_command = {
    "subset",
    "write some of a dataset, or all of it, to a dataset or a file",
    "Usage: orthant subset DATASET OUT [OPTIONS]\n\n" ABOUT_OUT,
    subset,
    ORTHANT_FOR_SUBSET,
};

const ort_command ort_composite_command = {
    "composite",
    "compute a variable from several grids, over the union of their domains",
    "Usage: orthant composite OUT NAME=DATASET... --name VARIABLE -e SCRIPT [OPTIONS]\n\n" ABOUT_OUT,
    composite,
    ORTHANT_FOR_COMPOSITE,
};

const ort_command ort_define_command = {
    "define",
    "add a computed column or variable to a dataset",
    "Usage: orthant define DATASET COLUMN -e SCRIPT [OPTIONS]\n\n",
    define,
    ORTHANT_FOR_DEFINE,
};
