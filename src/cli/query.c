#include <malloc.h>
#include <sys/stat.h>

#include "api/query.h"
#include "cli/delivery.h"
#include "cli/live.h"
#include "cli/opening.h"
#include "formats/registry.h"
#include "ingest/open.h"
#include "result/result.h"

typedef struct origin {
    const char *const *locations, *tree;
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
    return stat(path, &facts) == 0 && S_ISREG(facts.st_mode) && ort_format_of(path);
}

static ort_status query(const ort_arguments *arguments, ort_buffer *script, ort_abstract_requests *abstracts,
                        ort_error *err) {
    const ort_options *given = arguments->options;
    ORTHANT_TRY(ort_abstract_requests_fill(abstracts, given, ORTHANT_FOR_QUERY, err));
    ort_query_options options = given->subset.operation.query;
    const char *code = given->command.script;
    origin from = {arguments->operands.items, given->build.tree, arguments->operands.count};
    size_t queries = ort_times_given(given, "e");
    ort_destination to = ort_destination_of(given);
    /* The last operand is the query, unless it is one more of the files. */
    const char *last = from.count > 1 ? from.locations[from.count - 1] : NULL;
    if (last && (code ? from.count == 2 && !ort_names_files(*from.locations) : !holds_data(last)))
        options.name = from.locations[--from.count], queries++;
    if (!from.count || queries != 1)
        return ort_fail(err, ORTHANT_INVALID,
                        "give a dataset and one query: orthant query DATASET QUERY.py, or -e CODE");
    if ((to.out || to.plot) && options.explain)
        return ort_fail(err, ORTHANT_INVALID, "--explain runs nothing, so it has no results for --out or --plot");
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
    ort_buffer script = {0};
    ort_abstract_requests abstracts = {0};
    ort_status status = query(arguments, &script, &abstracts, err);
    ort_abstract_requests_free(&abstracts);
    ort_buffer_free(&script);
    return status;
}

const ort_command ort_query_command = {
    "query",
    "run the body of a Python loop over a dataset",
    "Usage: orthant query DATASET QUERY.py [OPTIONS]\n"
    "       orthant query DATASET -e CODE [OPTIONS]\n\n"
    "In place of a dataset, give ROOT, Parquet, Arrow or NetCDF files, or a glob.\n\n",
    run,
    ORTHANT_FOR_QUERY | ORTHANT_FOR_KINDS,
};
