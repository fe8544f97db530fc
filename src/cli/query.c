#include <malloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "abstracts/request.h"
#include "api/query.h"
#include "base/limits.h"
#include "cli/delivery.h"
#include "cli/live.h"
#include "cli/opening.h"
#include "cli/others.h"
#include "formats/in/reading.h"
#include "ingest/open.h"
#include "result/result.h"

enum {
    JSON = ORTHANT_FIRST_OPTION,
    SET,
    EXPLAIN,
    NO_PRUNE,
    REMEMBER,
    APPROXIMATE,
    TOLERANCE,
    WITH,
    MEMORY,
    OUT,
    PLOT,
    REPLACE,
    CLUSTER,
    PARTIAL,
    TREE,
    FOR_ABSTRACT = ORTHANT_ABSTRACT_OPTION
};

typedef struct origin {
    const char **locations, *tree;
    size_t count;
} origin;

static ort_status answer(const origin *from, const char *code, const ort_query_options *options, ort_destination *to,
                         ort_error *err) {
    ort_results *results = NULL;
    ORTHANT_TRY(ort_open_operands(from->locations, from->count, from->tree, options->threads, &to->queried, err));
    ort_status status = ort_destination_check(to, options, err);
    if (options->abstracts->count) ort_catch_interrupts();
    if (status == ORTHANT_OK) status = ort_query(to->queried, code, options, &results, err);
    ort_live_clear();
    if (status == ORTHANT_OK) status = ort_deliver(results, to, options, err);
    ort_dataset_close(to->queried);
    ort_results_free(results);
    return status;
}

/* Only a plain file is looked into: a query may come through a pipe. */
static bool holds_data(const char *path) {
    struct stat facts;
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) &&
           ort_file_kind_of(path, &(ort_error){0}) != ORTHANT_UNKNOWN_FILE;
}

/* `settings` has room for two lists of all the arguments. */
static ort_status query(const ort_arguments *arguments, const char **settings, ort_others *others, ort_buffer *script,
                        ort_abstract_requests *abstracts, ort_error *err) {
    ort_query_options options = {
        .settings = settings, .threads = arguments->threads, .tolerance = INFINITY, .on_warning = ort_say_warning};
    uint64_t memory = 0;
    const char *code = NULL;
    origin from = {settings + arguments->count};
    size_t queries = 0;
    ort_destination to = {0};
    for (const ort_argument *argument = arguments->items; argument < arguments->items + arguments->count; argument++) {
        switch (argument->option) {
        case JSON: to.as_json = true; break;
        case OUT: to.out = argument->text; break;
        case PLOT: to.plot = argument->text; break;
        case REPLACE: to.replace = true; break;
        case SET: settings[options.setting_count++] = argument->text; break;
        case CLUSTER: options.cluster = argument->text; break;
        case PARTIAL: options.partial = true; break;
        case EXPLAIN: options.explain = true; break;
        case REMEMBER: options.remember = true; break;
        case NO_PRUNE: options.no_prune = true; break;
        case APPROXIMATE: options.approximate = true; break;
        case TOLERANCE:
            options.approximate = true;
            ORTHANT_TRY(ort_parse_amount("--tolerance", argument->text, &options.tolerance, err));
            break;
        case WITH: ORTHANT_TRY(ort_others_add(others, "--with", argument->text, err)); break;
        case MEMORY: ORTHANT_TRY(ort_parse_size("--memory", argument->text, &memory, err)); break;
        case FOR_ABSTRACT: ORTHANT_TRY(ort_abstract_choose(abstracts, argument->name, argument->text, err)); break;
        case 'e': code = argument->text, queries++; break;
        case TREE: from.tree = argument->text; break;
        default: from.locations[from.count++] = argument->text;
        }
    }
    /* The last operand is the query, unless it is one more of the files. */
    const char *last = from.count > 1 ? from.locations[from.count - 1] : NULL;
    if (last && (code ? from.count == 2 && !ort_names_files(*from.locations) : !holds_data(last)))
        options.name = from.locations[--from.count], queries++;
    if (!from.count || queries != 1)
        return ort_fail(err, ORTHANT_INVALID,
                        "give a dataset and one query: orthant query DATASET QUERY.py, or -e CODE");
    if ((to.out || to.plot) && options.explain)
        return ort_fail(err, ORTHANT_INVALID, "--explain runs nothing, so it has no results for --out or --plot");
    options.others = others->items;
    options.other_count = others->count;
    options.memory = memory;
    options.abstracts = abstracts;
    for (size_t i = 0; i < abstracts->count; i++) abstracts->items[i].replace = to.replace;
    if (!code) ORTHANT_TRY(ort_read_script(options.name, script, err));
    if (options.cluster) ort_live_begin(&options);
    return answer(&from, code ? code : (const char *)script->bytes, &options, &to, err);
}

static ort_status run(const ort_arguments *arguments, ort_error *err) {
#ifdef M_TOP_PAD
    /* Growing each thread's heap page by page is a third of a short query's time. */
    mallopt(M_TOP_PAD, 4 << 20);
    mallopt(M_MMAP_THRESHOLD, 4 << 20);
#endif
    const char **settings = calloc(2 * arguments->count + 1, sizeof *settings);
    ort_buffer script = {0};
    ort_others others = {0};
    ort_abstract_requests abstracts = {0};
    ort_status status = settings ? query(arguments, settings, &others, &script, &abstracts, err) : ort_no_memory(err);
    ort_others_close(&others);
    ort_abstract_requests_free(&abstracts);
    ort_buffer_free(&script);
    free(settings);
    return status;
}

const ort_command ort_query_command = {
    "query",
    "run the body of a Python loop over a dataset",
    "Usage: orthant query DATASET QUERY.py [OPTIONS]\n"
    "       orthant query DATASET -e CODE [OPTIONS]\n\n"
    "In place of a dataset, give ROOT, Parquet, Arrow or NetCDF files, or a glob.\n\n"
    "  --json              print JSON\n"
    "  --out OUT           write the results to a dataset, or a .nc, .zarr, .parquet, .root or .csv file\n"
    "  --plot FILE         draw the results in a .png, .svg or .pdf file\n"
    "  --replace           overwrite OUT, FILE and NAME\n"
    "  --set NAME=LITERAL  assign a name before the first line\n"
    "  --with NAME=DATASET  another grid, to read as NAME.variable\n"
    "  --tree NAME         the table to read from files (default: Events, or the only one)\n"
    "  --memory SIZE       results past this spill to files under TMPDIR (default: 1G)\n"
    "  --approximate       estimate from the abstracts alone, with bounds that hold the exact answer\n"
    "  --tolerance T       the same, and read until the bounds are within T of the estimates: 0.01 is 1%\n"
    "  --abstract NAME     also make an abstract from what is read, with the options of 'orthant abstract' that follow\n"
    "  --cluster STATE     run on the nodes of that cluster\n"
    "  --partial           with it: give what has committed, if the job cannot go on\n"
    "  --remember          keep which leaves fail the conditions, so that later queries skip them\n"
    "  --explain           show the plan and the most that it would read, and run nothing\n"
    "  --no-prune          ignore the abstracts; the answer is the same\n",
    (const struct option[]){{"json", no_argument, NULL, JSON},
                            {"out", required_argument, NULL, OUT},
                            {"plot", required_argument, NULL, PLOT},
                            {"replace", no_argument, NULL, REPLACE},
                            {"tree", required_argument, NULL, TREE},
                            {"set", required_argument, NULL, SET},
                            {"with", required_argument, NULL, WITH},
                            {"memory", required_argument, NULL, MEMORY},
                            {"approximate", no_argument, NULL, APPROXIMATE},
                            {"tolerance", required_argument, NULL, TOLERANCE},
                            {"cluster", required_argument, NULL, CLUSTER},
                            {"partial", no_argument, NULL, PARTIAL},
                            {"explain", no_argument, NULL, EXPLAIN},
                            {"remember", no_argument, NULL, REMEMBER},
                            {"no-prune", no_argument, NULL, NO_PRUNE},
                            {"abstract", required_argument, NULL, FOR_ABSTRACT},
                            {"columns", required_argument, NULL, FOR_ABSTRACT},
                            {0}},
    "e:",
    run,
    .makes_abstracts = true,
};
