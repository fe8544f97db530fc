#include "derive/drop.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/cli.h"

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char **words = calloc(arguments->count + 1, sizeof *words);
    if (!words) return ort_no_memory(err);
    uint64_t version;
    ort_catch_interrupts();
    ort_status status = ort_take_operands(arguments, words, ORTHANT_MAX(arguments->count, (size_t)2),
                                          "give a dataset and its columns: orthant drop DATASET COLUMN...", err);
    if (status == ORTHANT_OK)
        status = ort_drop(words[0], words + 1, arguments->count - 1,
                          &(ort_abstract_updates){arguments->threads, ort_say_warning}, &version, err);
    if (status == ORTHANT_OK) printf("dropped in version %" PRIu64 "; the earlier versions are unchanged\n", version);
    free(words);
    return status;
}

const ort_command ort_drop_command = {
    "drop",
    "make a new version without some columns",
    "Usage: orthant drop DATASET COLUMN... [OPTIONS]\n\n",
    (const struct option[]){{0}},
    "",
    run,
};
