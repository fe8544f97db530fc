#include <inttypes.h>

#include "cli/cli.h"
#include "cli/meter.h"

static void summarise(const ort_build_progress *done) {
    ort_short_text size = ort_format_bytes(done->size.bytes_written);
    if (done->is_unchanged) printf("nothing written");
    else if (done->is_grid)
        printf("%" PRIu64 " cells of %zu variable%s written, in %s", done->rows_added, done->size.columns,
               done->size.columns == 1 ? "" : "s", size.text);
    else
        printf("%" PRIu64 " events written, in %s; the dataset has %" PRIu64 " events and %zu columns",
               done->rows_added, size.text, done->size.rows, done->size.columns);
    if (done->files_skipped) printf("; files skipped: %zu", done->files_skipped);
    if (done->files_known) printf("; files that the dataset has already: %zu", done->files_known);
    putchar('\n');
}

static ort_status build(const ort_arguments *arguments, ort_build_options *options, ort_error *err) {
    ORTHANT_TRY(ort_expect_operands(arguments, 2, SIZE_MAX,
                                    "give a dataset and its files: orthant build DATASET FILE...", err));
    ORTHANT_TRY(ort_workload_finish(arguments, options, err));
    const char *location = arguments->operands.items[0];
    options->files = (ort_words){arguments->operands.items + 1, arguments->operands.count - 1};

    ort_meter progress;
    ort_meter_start(&progress, options);
    ort_catch_interrupts();
    ort_build_progress done;
    ort_status status = ort_build(location, options, &done, err);
    ort_meter_clear(&progress);
    ORTHANT_TRY(status);
    summarise(&done);
    return ORTHANT_OK;
}

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ort_build_options options;
    ort_status status = ort_options_for_build(arguments->options, &options, err);
    if (status == ORTHANT_OK) status = build(arguments, &options, err);
    ort_abstract_requests_free(&options.abstracts);
    return status;
}

const ort_command ort_build_command = {
    "build",
    "make a dataset from ROOT, Parquet, Arrow, NetCDF or Zarr files",
    "Usage: orthant build DATASET FILE... [OPTIONS]\n\n",
    run,
    ORTHANT_FOR_BUILD | ORTHANT_FOR_KINDS,
};
