#include "admin/copy.h"

#include <inttypes.h>

#include "cli/cli.h"

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char *const *places = arguments->operands.items;
    ort_copy_outcome done;
    ORTHANT_TRY(ort_expect_operands(arguments, 2, 2, "give two places: orthant copy DATASET DESTINATION", err));
    ORTHANT_TRY(ort_copy(places[0], places[1], &done, err));
    printf("objects copied: %" PRIu64 " (%s)", done.copied, ort_format_bytes(done.copied_bytes).text);
    if (done.present) printf("; there already: %" PRIu64, done.present);
    printf("; the copy is at version %" PRIu64 "\n", done.version);
    return ORTHANT_OK;
}

const ort_command ort_copy_command = {
    "copy",
    "copy a dataset to any store, or bring a copy up to date",
    "Usage: orthant copy DATASET DESTINATION [OPTIONS]\n\n"
    "Run again, it goes on where it stopped, or adds the versions that the destination lacks.\n\n",
    run,
};
