#include "admin/verify.h"

#include "cli/cli.h"

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char *location = arguments->operands.items[0];
    ORTHANT_TRY(ort_expect_operands(arguments, 1, 1, "give one dataset: orthant verify DATASET", err));
    ort_status status = ort_verify(location, arguments->options->command.recall, stdout, err);
    fflush(stdout); /* the faults come before the verdict */
    return status;
}

const ort_command ort_verify_command = {
    "verify",
    "check every checksum, and name what is damaged",
    "Usage: orthant verify DATASET [OPTIONS]\n\n"
    "Checks every version, or with DATASET@N only that one.\n\n",
    run,
    ORTHANT_FOR_VERIFY,
};
