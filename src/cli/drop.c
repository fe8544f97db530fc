#include "derive/drop.h"

#include <inttypes.h>

#include "cli/cli.h"

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ORTHANT_TRY(ort_expect_operands(arguments, 2, SIZE_MAX,
                                    "give a dataset and its columns: orthant drop DATASET COLUMN...", err));
    ort_words words = arguments->operands;
    ort_abstract_updates updates = {ort_query_options_in(arguments)->threads, ort_say_warning};
    uint64_t version;
    ort_catch_interrupts();
    ORTHANT_TRY(ort_drop(words.items[0], words.items + 1, words.count - 1, &updates, &version, err));
    printf("dropped in version %" PRIu64 "; the earlier versions are unchanged\n", version);
    return ORTHANT_OK;
}

const ort_command ort_drop_command = {
    "drop",
    "make a new version without some columns",
    "Usage: orthant drop DATASET COLUMN... [OPTIONS]\n\n",
    run,
};
