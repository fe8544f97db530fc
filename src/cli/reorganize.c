#include "reorganize/reorganize.h"

#include <inttypes.h>

#include "cli/meter.h"
#include "cli/workload.h"

enum { BY_NAME = ORTHANT_FIRST_OPTION, EXPLAIN, JSON };

static ort_status take(const ort_arguments *arguments, ort_build_choices *choices, ort_workload_words *words,
                       const char **location, ort_error *err) {
    ort_workload *workload = &choices->options.workload;
    size_t operands = 0;
    for (const ort_argument *argument = arguments->items; argument < arguments->items + arguments->count; argument++) {
        bool taken;
        ORTHANT_TRY(ort_workload_take(words, argument, choices, &taken, err));
        if (taken) continue;
        if (argument->option == ORTHANT_OPERAND) *location = argument->text, operands++;
        else if (argument->option == EXPLAIN) workload->only_explains = true;
        else if (argument->option == JSON) workload->as_json = true;
        else ORTHANT_TRY(ort_build_choose(choices, argument->name, argument->text, err));
    }
    if (operands != 1)
        return ort_fail(err, ORTHANT_INVALID, "give one dataset: orthant reorganize DATASET [--workload QUERY.py...]");
    if (workload->as_json && !workload->count)
        return ort_fail(err, ORTHANT_INVALID, "--json gives the cost of a --workload, and there is none");
    choices->options.threads = arguments->threads;
    return ort_workload_finish(words, workload, err);
}

static ort_status reorganize(const char *location, ort_build_options *options, ort_error *err) {
    const ort_workload *workload = &options->workload;
    ort_dataset *dataset;
    ORTHANT_TRY(workload->only_explains ? ort_dataset_load(location, &dataset, err)
                                        : ort_dataset_open_to_change(location, 0, &dataset, err));
    ort_meter meter;
    ort_meter_start(&meter, options);
    ort_catch_interrupts();
    ort_reorganized done;
    ort_status status = ort_reorganize(dataset, dataset, options, &done, err);
    uint64_t version = dataset->version + 1;
    ort_meter_clear(&meter);
    ort_dataset_close(dataset);
    if (status != ORTHANT_OK || workload->as_json || workload->only_explains) return status;
    if (!done.is_committed) puts("the dataset suits these queries already, and stays as it is");
    else
        printf("version %" PRIu64 " written, in %s; 'orthant gc --keep 1' frees the earlier ones\n", version,
               ort_format_bytes(done.bytes_written).text);
    return ORTHANT_OK;
}

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ort_build_choices choices;
    ort_workload_words words = {0};
    const char *location = NULL;
    ort_status status = ort_build_choices_start(&choices, arguments->count, err);
    if (status == ORTHANT_OK) status = take(arguments, &choices, &words, &location, err);
    if (status == ORTHANT_OK) status = reorganize(location, &choices.options, err);
    ort_workload_words_free(&words);
    ort_build_choices_free(&choices);
    return status;
}

const ort_command ort_reorganize_command = {
    "reorganize",
    "make a new version with the same values in another layout or order",
    "Usage: orthant reorganize DATASET [OPTIONS]\n\n"
    "What the options do not name stays as it is, or is chosen for the workload.\n\n" ORTHANT_WORKLOAD_HELP
    "  --explain               print the layout and the cost, and change nothing\n"
    "  --json                  print them as JSON\n"
    "  --leaf-size N           events or cells in a leaf\n"
    "  --pack-size SIZE        of the objects that hold the values\n"
    "  --memory SIZE           memory to stay within (default: 1G)\n"
    "\nFor events:\n"
    "  --sort-by SCRIPT        put the events in the order of a value or a tuple, as in '(run, event)'\n"
    "  --pack-columns GLOBS    columns that get packs of their own; '*' for none\n"
    "\nFor grids:\n"
    "  --leaf-shape DIM=N,...  a leaf's lengths, as in time=64,lat=5,lon=6\n"
    "  --scheme SCHEME         how the tree halves: kd, quadtree, or levels such as 'time;time;lat,lon'\n"
    "  --order ORDER           of leaves in storage: morton, hilbert or row-major\n"
    "  --spread X              do not split a node whose values differ by at most X\n"
    "  --criterion none        split every node\n",
    (const struct option[]){{"workload", required_argument, NULL, BY_NAME},
                            {"device", required_argument, NULL, BY_NAME},
                            {"with", required_argument, NULL, BY_NAME},
                            {"set", required_argument, NULL, BY_NAME},
                            {"explain", no_argument, NULL, EXPLAIN},
                            {"json", no_argument, NULL, JSON},
                            {"leaf-size", required_argument, NULL, BY_NAME},
                            {"pack-size", required_argument, NULL, BY_NAME},
                            {"memory", required_argument, NULL, BY_NAME},
                            {"sort-by", required_argument, NULL, BY_NAME},
                            {"pack-columns", required_argument, NULL, BY_NAME},
                            {"leaf-shape", required_argument, NULL, BY_NAME},
                            {"scheme", required_argument, NULL, BY_NAME},
                            {"order", required_argument, NULL, BY_NAME},
                            {"spread", required_argument, NULL, BY_NAME},
                            {"criterion", required_argument, NULL, BY_NAME},
                            {0}},
    "",
    run,
};
