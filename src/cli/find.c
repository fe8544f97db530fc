#include <stdlib.h>
#include <string.h>

#include "api/query.h"
#include "cli/cli.h"
#include "dataset/named.h"

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ORTHANT_TRY(
        ort_expect_operands(arguments, 1, 2, "give a dataset, and perhaps a name: orthant find DATASET [NAME]", err));
    const char *const *operands = arguments->operands.items;
    ort_find_options *options = &arguments->options->find;
    size_t size = ort_split_named(operands[0]);
    if (operands[0][size] && operands[1]) return ort_fail(err, ORTHANT_INVALID, "give the name once: DATASET NAME");
    options->name = operands[0][size] ? operands[0] + size + 1 : operands[1];
    char *location = strndup(operands[0], size);
    ort_dataset *dataset;
    ort_results *results;
    ort_status status = location ? ort_dataset_load(location, &dataset, err) : ort_no_memory(err);
    free(location);
    ORTHANT_TRY(status);
    status = ort_find(dataset, options, ort_query_options_in(arguments), &results, err);
    ort_dataset_close(dataset);
    ORTHANT_TRY(status);
    (arguments->options->command.json ? ort_results_write_json : ort_results_write_text)(results, stdout);
    ort_results_free(results);
    return ORTHANT_OK;
}

const ort_command ort_find_command = {
    "find",
    "search the regions that 'abstract --classify' has kept, and read no data",
    "Usage: orthant find DATASET [NAME] [OPTIONS]\n\n"
    "NAME may be left out if only one abstract has regions.\n\n",
    run,
    ORTHANT_FOR_FIND,
};
