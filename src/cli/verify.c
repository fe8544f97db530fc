#include "admin/verify.h"

#include "cli/cli.h"

enum { RECALL = ORTHANT_FIRST_OPTION };

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char *location;
    ORTHANT_TRY(ort_take_operands(arguments, &location, 1, "give one dataset: orthant verify DATASET", err));
    ort_status status = ort_verify(location, ort_option_text(arguments, RECALL), stdout, err);
    fflush(stdout); /* the faults come before the verdict */
    return status;
}

const ort_command ort_verify_command = {
    "verify",
    "check every checksum, and name what is damaged",
    "Usage: orthant verify DATASET [OPTIONS]\n\n"
    "Checks every version, or with DATASET@N only that one.\n\n"
    "  --recall            read the packs on tape too (default: only ask whether they are there)\n",
    (const struct option[]){{"recall", no_argument, NULL, RECALL}, {0}},
    "",
    run,
};
