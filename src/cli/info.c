#include "admin/info.h"

#include <stdlib.h>

#include "cli/opening.h"

enum { JSON = ORTHANT_FIRST_OPTION, TREE };

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char **locations = calloc(arguments->count + 1, sizeof *locations);
    if (!locations) return ort_no_memory(err);
    size_t count = 0;
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].option == ORTHANT_OPERAND) locations[count++] = arguments->items[i].text;
    ort_dataset *dataset = NULL;
    ort_status status =
        count ? ort_open_operands(locations, count, ort_option_text(arguments, TREE), arguments->threads, &dataset, err)
              : ort_fail(err, ORTHANT_INVALID, "give one dataset, or files: orthant info DATASET");
    free(locations);
    ORTHANT_TRY(status);
    status = ort_info_write(dataset, ort_option_text(arguments, JSON), stdout, err);
    ort_dataset_close(dataset);
    return status;
}

const ort_command ort_info_command = {
    "info",
    "describe a dataset: its columns or variables, and its sources",
    "Usage: orthant info DATASET [OPTIONS]\n"
    "       orthant info FILE... [OPTIONS]\n\n"
    "  --tree NAME         the table to read from files (default: Events, or the only one)\n"
    "  --json              print JSON\n",
    (const struct option[]){{"json", no_argument, NULL, JSON}, {"tree", required_argument, NULL, TREE}, {0}},
    "",
    run,
};
