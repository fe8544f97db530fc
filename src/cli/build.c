#include <inttypes.h>
#include <string.h>

#include "base/format.h"
#include "cli/meter.h"
#include "cli/workload.h"
#include "cluster/runner.h"

/* ort_build_choose takes each option by its name. */
enum { BY_NAME = ORTHANT_FIRST_OPTION };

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

static ort_status build(const ort_arguments *arguments, ort_build_choices *choices, ort_workload_words *words,
                        ort_error *err) {
    ort_build_options *options = &choices->options;
    const char *location = NULL;
    bool after_friend = false;
    for (const ort_argument *argument = arguments->items; argument < arguments->items + arguments->count; argument++) {
        bool taken;
        ORTHANT_TRY(ort_workload_take(words, argument, choices, &taken, err));
        if (taken) {
            after_friend = false;
        } else if (argument->option != ORTHANT_OPERAND) {
            ORTHANT_TRY(ort_build_choose(choices, argument->name, argument->text, err));
            after_friend = strcmp(argument->name, "friend") == 0;
        } else if (after_friend) {
            ORTHANT_TRY(ort_build_choose(choices, "friend-file", argument->text, err));
        } else if (location) {
            options->files.items[options->files.count++] = argument->text;
        } else {
            location = argument->text;
        }
    }
    if (!location || !options->files.count)
        return ort_fail(err, ORTHANT_INVALID, "give a dataset and its files: orthant build DATASET FILE...");
    ORTHANT_TRY(ort_workload_finish(words, &options->workload, err));

    ort_meter progress;
    ort_meter_start(&progress, options);
    options->threads = arguments->threads;
    options->runner = &ort_cluster_runner;
    ort_catch_interrupts();
    ort_build_progress done;
    ort_status status = ort_build(location, options, &done, err);
    ort_meter_clear(&progress);
    ORTHANT_TRY(status);
    summarise(&done);
    return ORTHANT_OK;
}

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ort_build_choices choices;
    ort_workload_words words = {0};
    ort_status status = ort_build_choices_start(&choices, arguments->count, err);
    if (status == ORTHANT_OK) status = build(arguments, &choices, &words, err);
    ort_workload_words_free(&words);
    ort_build_choices_free(&choices);
    return status;
}

const ort_command ort_build_command = {
    "build",
    "make a dataset from ROOT, Parquet, Arrow, NetCDF or Zarr files",
    "Usage: orthant build DATASET FILE... [OPTIONS]\n\n"
    "  --append                add events, later time steps or new variables to an existing dataset\n"
    "  --replace               start an existing dataset again\n"
    "  --columns GLOBS         only these columns or variables, as in 'Muon_*,MET_pt'\n"
    "  --cluster STATE         read the files, and encode a grid, on the nodes of that cluster\n"
    "  --skip-bad              leave out files that cannot be read, and record them\n"
    "  --leaf-size N           events or cells in a leaf (default: 8192 events, or about 2000 cells)\n"
    "  --pack-size SIZE        of the objects that hold the values (default: 64M for events, 32M for grids)\n"
    "  --memory SIZE           memory to stay within (default: 1G)\n"
    "  --abstract NAME         also make an abstract, with the options of 'orthant abstract' that follow\n" ORTHANT_WORKLOAD_HELP
    "\nFor events (ROOT, Parquet, Arrow):\n"
    "  --tree NAME             the table to read (default: Events, or the only one)\n"
    "  --label NAME=VALUE      add a constant column\n"
    "  --repeat                take a file even if it is named twice, or the dataset has it already\n"
    "  --friend FILE...        files with more columns of the same events, row for row\n"
    "  --sort-by SCRIPT        put the events in the order of a value or a tuple, as in '(run, event)'\n"
    "  --pack-columns GLOBS    columns that get packs of their own\n"
    "\nFor grids (NetCDF, Zarr):\n"
    "  --overlap first|last    where files have the same step, take the one that starts first or last\n"
    "  --ignore-valid-range    keep the cells outside valid_range, valid_min and valid_max\n"
    "  --leaf-shape DIM=N,...  a leaf's lengths, as in time=1,lat=30,lon=60\n"
    "  --scheme SCHEME         how the tree halves: kd, quadtree, or levels such as 'time;time;lat,lon'\n"
    "  --order ORDER           of leaves in storage: morton (default), hilbert or row-major\n"
    "  --spread X              do not split a node whose values differ by at most X\n"
    "  --criterion none        split every node, even if earlier versions did not\n"
    "  --error-bound VAR=E     store a variable in less room, with no value off by more than E\n"
    "  --transform T           for that: quantise (default), dct, wavelet, eof or complex-eof\n",
    (const struct option[]){{"append", no_argument, NULL, BY_NAME},
                            {"replace", no_argument, NULL, BY_NAME},
                            {"abstract", required_argument, NULL, BY_NAME},
                            {"tree", required_argument, NULL, BY_NAME},
                            {"columns", required_argument, NULL, BY_NAME},
                            {"label", required_argument, NULL, BY_NAME},
                            {"friend", required_argument, NULL, BY_NAME},
                            {"skip-bad", no_argument, NULL, BY_NAME},
                            {"repeat", no_argument, NULL, BY_NAME},
                            {"cluster", required_argument, NULL, BY_NAME},
                            {"leaf-size", required_argument, NULL, BY_NAME},
                            {"pack-size", required_argument, NULL, BY_NAME},
                            {"memory", required_argument, NULL, BY_NAME},
                            {"overlap", required_argument, NULL, BY_NAME},
                            {"ignore-valid-range", no_argument, NULL, BY_NAME},
                            {"leaf-shape", required_argument, NULL, BY_NAME},
                            {"scheme", required_argument, NULL, BY_NAME},
                            {"order", required_argument, NULL, BY_NAME},
                            {"spread", required_argument, NULL, BY_NAME},
                            {"error-bound", required_argument, NULL, BY_NAME},
                            {"transform", required_argument, NULL, BY_NAME},
                            {"criterion", required_argument, NULL, BY_NAME},
                            {"sort-by", required_argument, NULL, BY_NAME},
                            {"pack-columns", required_argument, NULL, BY_NAME},
                            {"workload", required_argument, NULL, BY_NAME},
                            {"device", required_argument, NULL, BY_NAME},
                            {"with", required_argument, NULL, BY_NAME},
                            {"set", required_argument, NULL, BY_NAME},
                            {0}},
    "",
    run,
    .makes_abstracts = true,
};
