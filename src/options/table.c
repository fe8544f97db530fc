#include "options/table.h"

#include <math.h>
#include <string.h>

#include "base/limits.h"
#include "options/options.h"

static ort_status parse_threads(ort_options *options, const char *value, ort_error *err) {
    uint64_t threads;
    ORTHANT_TRY(ort_parse_count("--threads", value, ORTHANT_MAX_THREADS, &threads, err));
    options->subset.operation.query.threads = (int)threads;
    return ORTHANT_OK;
}

static ort_status parse_approximate(ort_options *options, const char *unused, ort_error *err) {
    (void)unused, (void)err;
    ort_query_options *query = &options->subset.operation.query;
    if (!query->approximate) query->tolerance = INFINITY;
    query->approximate = true;
    return ORTHANT_OK;
}

static ort_status parse_tolerance(ort_options *options, const char *value, ort_error *err) {
    ORTHANT_TRY(ort_parse_amount("--tolerance", value, &options->subset.operation.query.tolerance, err));
    options->subset.operation.query.approximate = true;
    return ORTHANT_OK;
}

static ort_status parse_level(ort_options *options, const char *value, ort_error *err) {
    if (strcmp(value, "0") == 0) options->subset.level = 0;
    else if (ort_parse_count("--level", value, INT64_MAX, &options->subset.level, err) != ORTHANT_OK)
        return ort_fail(err, ORTHANT_INVALID, "--level takes a whole number from 0, not '%s'", value);
    return ORTHANT_OK;
}

static ort_status parse_port(ort_options *options, const char *value, ort_error *err) {
    options->command.port = 0;
    return strcmp(value, "0") ? ort_parse_count("--port", value, UINT16_MAX, &options->command.port, err) : ORTHANT_OK;
}

static ort_status parse_certainty(ort_options *options, const char *value, ort_error *err) {
    ORTHANT_TRY(ort_parse_amount("--min-certainty", value, &options->find.min_certainty, err));
    if (options->find.min_certainty <= 1) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "--min-certainty is from 0 to 1, not %s", value);
}

static ort_status parse_pack_size(ort_options *options, const char *value, ort_error *err) {
    uint64_t size;
    ORTHANT_TRY(ort_parse_size("--pack-size", value, &size, err));
    if (size < 1 << 10) return ort_fail(err, ORTHANT_INVALID, "--pack-size must be at least 1K");
    options->build.pack_bytes = size;
    return ORTHANT_OK;
}

static ort_status parse_overlap(ort_options *options, const char *value, ort_error *err) {
    if (strcmp(value, "first") == 0) options->build.grid.overlap = ORTHANT_OVERLAP_FIRST;
    else if (strcmp(value, "last") == 0) options->build.grid.overlap = ORTHANT_OVERLAP_LAST;
    else return ort_fail(err, ORTHANT_INVALID, "--overlap takes 'first' or 'last', not '%s'", value);
    return ORTHANT_OK;
}

static ort_status start_friends(ort_options *options, const char *file, ort_error *err) {
    ort_words chain = {0};
    ORTHANT_TRY(ort_options_append(options, &chain.items, &chain.count, &file, sizeof file, err));
    return ort_options_append(options, &options->build.friends, &options->build.friend_count, &chain, sizeof chain,
                              err);
}

static ort_status add_friend(ort_options *options, const char *file, ort_error *err) {
    if (!options->build.friend_count) return start_friends(options, file, err);
    ort_words *chain = (ort_words *)&options->build.friends[options->build.friend_count - 1];
    return ort_options_append(options, &chain->items, &chain->count, &file, sizeof file, err);
}

/* The query gets the name and the settings that were given since the workload's previous query. */
static ort_status add_query(ort_options *options, const char *text, ort_error *err) {
    const ort_query_options *all = &options->subset.operation.query;
    ort_anticipated query = {text};
    for (size_t i = options->given_count; i-- && strcmp(options->given[i].name, "workload") != 0;) {
        if (strcmp(options->given[i].name, "script-name") == 0) query.options.name = all->name;
        if (strcmp(options->given[i].name, "set") == 0)
            query.options.settings = all->settings + all->setting_count - ++query.options.setting_count;
    }
    ort_workload *workload = &options->build.workload;
    return ort_options_append(options, &workload->queries, &workload->count, &query, sizeof query, err);
}

#define FOR(command) ORTHANT_FOR_##command
#define AT(field) offsetof(ort_options, field)
#define QUERY(field) subset.operation.query.field
#define FLAG(field) ORTHANT_OPTION_FLAG, AT(field)
#define TEXT(field) ORTHANT_OPTION_TEXT, AT(field)
#define LIST(items, count) ORTHANT_OPTION_LIST, AT(items), AT(count)
#define WORDS(field) LIST(field.items, field.count) /* NOLINT(bugprone-macro-parentheses) */
#define COUNT(field, limit) ORTHANT_OPTION_COUNT, AT(field), .most = (limit)
#define SIZE(field) ORTHANT_OPTION_SIZE, AT(field)
#define DURATION(field) ORTHANT_OPTION_DURATION, AT(field)
#define AMOUNT(field) ORTHANT_OPTION_AMOUNT, AT(field)
#define PARSED(function) ORTHANT_OPTION_TEXT, .parse = (function)
/* These have no field. They are stored with the abstract, and its kind reads them with ort_job_option. */
#define OF_KIND(name, type) ORTHANT_OPTION_##type, .kind = (name)

/* An option that several commands describe in different words has a row for each wording, and its field in one. */
/* clang-format off */
const ort_option_spec ort_option_table[] = {
    {FOR(BUILD), "  --append                add events, later time steps or new variables to an existing dataset",
     FLAG(append)},
    {FOR(BUILD), "  --replace               start an existing dataset again", FLAG(subset.operation.replace)},
    {FOR(BUILD), "  --columns GLOBS         only these columns or variables, as in 'Muon_*,MET_pt'",
     WORDS(build.columns)},
    {FOR(BUILD), "  --cluster STATE         read the files, and encode a grid, on the nodes of that cluster"},
    {FOR(BUILD), "  --skip-bad              leave out files that cannot be read, and record them",
     FLAG(build.skip_bad)},
    {FOR(BUILD), "  --leaf-size N           events or cells in a leaf (default: 8192 events, or about 2000 cells)",
     COUNT(build.leaf_rows, ORTHANT_MAX_LEAF_ROWS)},
    {FOR(BUILD),
     "  --pack-size SIZE        of the objects that hold the values (default: 64M for events, 32M for grids)",
     PARSED(parse_pack_size)},
    {FOR(BUILD), "  --memory SIZE           memory to stay within (default: 1G)"},
    {FOR(BUILD), "  --abstract NAME         also make an abstract, with the options of 'orthant abstract' that follow",
     ORTHANT_OPTION_TEXT},
    {FOR(REORGANIZE) | FOR(BUILD),
     "  --workload QUERY.py...  choose the layout that these queries read fastest, and print their cost",
     PARSED(add_query)},
    {FOR(REORGANIZE) | FOR(BUILD),
     "  --device DEVICE         that they will read from: disk, object or tape (default: where DATASET is)",
     TEXT(build.workload.device)},
    {FOR(REORGANIZE) | FOR(BUILD), "  --with NAME=DATASET     another grid, for them"},
    {FOR(REORGANIZE) | FOR(BUILD), "  --set NAME=LITERAL      assign a name before their first lines"},
    {FOR(BUILD), "\nFor events (ROOT, Parquet, Arrow):"},
    {FOR(BUILD), "  --tree NAME             the table to read (default: Events, or the only one)", TEXT(build.tree)},
    {FOR(BUILD), "  --label NAME=VALUE      add a constant column", WORDS(build.labels)},
    {FOR(BUILD), "  --repeat                take a file even if it is named twice, or the dataset has it already",
     FLAG(build.repeat)},
    {FOR(BUILD), "  --friend FILE...        files with more columns of the same events, row for row",
     PARSED(start_friends)},
    {FOR(BUILD), "  --sort-by SCRIPT        put the events in the order of a value or a tuple, as in '(run, event)'",
     TEXT(build.sort_by)},
    {FOR(BUILD), "  --pack-columns GLOBS    columns that get packs of their own", WORDS(build.pack_columns)},
    {FOR(BUILD), "\nFor grids (NetCDF, Zarr):"},
    {FOR(BUILD), "  --overlap first|last    where files have the same step, take the one that starts first or last",
     PARSED(parse_overlap)},
    {FOR(BUILD), "  --ignore-valid-range    keep the cells outside valid_range, valid_min and valid_max",
     FLAG(build.grid.ignore_valid_range)},
    {FOR(BUILD), "  --leaf-shape DIM=N,...  a leaf's lengths, as in time=1,lat=30,lon=60", TEXT(build.grid.leaf_shape)},
    {FOR(BUILD), "  --scheme SCHEME         how the tree halves: kd, quadtree, or levels such as 'time;time;lat,lon'",
     TEXT(build.grid.scheme)},
    {FOR(BUILD), "  --order ORDER           of leaves in storage: morton (default), hilbert or row-major",
     TEXT(build.grid.order)},
    {FOR(BUILD), "  --spread X              do not split a node whose values differ by at most X",
     AMOUNT(build.grid.spread)},
    {FOR(BUILD), "  --criterion none        split every node, even if earlier versions did not",
     TEXT(build.grid.criterion)},
    {FOR(BUILD), "  --error-bound VAR=E     store a variable in less room, with no value off by more than E",
     WORDS(build.grid.error_bounds)},
    {FOR(BUILD), "  --transform T           for that: quantise (default), dct, wavelet, eof or complex-eof",
     TEXT(build.grid.transform)},

    {FOR(REORGANIZE), "  --explain               print the layout and the cost, and change nothing"},
    {FOR(REORGANIZE), "  --json                  print them as JSON"},
    {FOR(REORGANIZE), "  --leaf-size N           events or cells in a leaf"},
    {FOR(REORGANIZE), "  --pack-size SIZE        of the objects that hold the values"},
    {FOR(REORGANIZE), "  --memory SIZE           memory to stay within (default: 1G)"},
    {FOR(REORGANIZE), "\nFor events:"},
    {FOR(REORGANIZE),
     "  --sort-by SCRIPT        put the events in the order of a value or a tuple, as in '(run, event)'"},
    {FOR(REORGANIZE), "  --pack-columns GLOBS    columns that get packs of their own; '*' for none"},
    {FOR(REORGANIZE), "\nFor grids:"},
    {FOR(REORGANIZE), "  --leaf-shape DIM=N,...  a leaf's lengths, as in time=64,lat=5,lon=6"},
    {FOR(REORGANIZE),
     "  --scheme SCHEME         how the tree halves: kd, quadtree, or levels such as 'time;time;lat,lon'"},
    {FOR(REORGANIZE), "  --order ORDER           of leaves in storage: morton, hilbert or row-major"},
    {FOR(REORGANIZE), "  --spread X              do not split a node whose values differ by at most X"},
    {FOR(REORGANIZE), "  --criterion none        split every node"},

    {FOR(QUERY) | FOR(COMPOSITE) | FOR(DEFINE), "  -e", TEXT(command.script)},
    {FOR(QUERY), "  --json              print JSON", FLAG(command.json)},
    {FOR(QUERY), "  --out OUT           write the results to a dataset, or a .nc, .zarr, .parquet, .root or .csv file",
     TEXT(out)},
    {FOR(QUERY), "  --plot FILE         draw the results in a .png, .svg or .pdf file", TEXT(command.plot)},
    {FOR(QUERY), "  --replace           overwrite OUT, FILE and NAME"},
    {FOR(QUERY), "  --set NAME=LITERAL  assign a name before the first line",
     LIST(QUERY(settings), QUERY(setting_count))},
    {FOR(QUERY), "  --with NAME=DATASET  another grid, to read as NAME.variable", WORDS(command.with)},
    {FOR(QUERY) | FOR(INFO), "  --tree NAME         the table to read from files (default: Events, or the only one)"},
    {FOR(QUERY), "  --memory SIZE       results past this spill to files under TMPDIR (default: 1G)",
     SIZE(QUERY(memory))},
    {FOR(QUERY), "  --approximate       estimate from the abstracts alone, with bounds that hold the exact answer",
     ORTHANT_OPTION_FLAG, .parse = parse_approximate},
    {FOR(QUERY), "  --tolerance T       the same, and read until the bounds are within T of the estimates: 0.01 is 1%",
     PARSED(parse_tolerance)},
    {FOR(QUERY), "  --abstract NAME     also make an abstract from what is read, with the options of "
                 "'orthant abstract' that follow"},
    {FOR(QUERY), "  --columns"},
    {FOR(QUERY), "  --cluster STATE     run on the nodes of that cluster", TEXT(QUERY(cluster))},
    {FOR(QUERY), "  --partial           with it: give what has committed, if the job cannot go on",
     FLAG(QUERY(partial))},
    {FOR(QUERY), "  --remember          keep which leaves fail the conditions, so that later queries skip them",
     FLAG(QUERY(remember))},
    {FOR(QUERY), "  --explain           show the plan and the most that it would read, and run nothing",
     FLAG(QUERY(explain))},
    {FOR(QUERY), "  --no-prune          ignore the abstracts; the answer is the same", FLAG(QUERY(no_prune))},

    {FOR(SUBSET), "  --where SCRIPT      only the events in which it holds, or the box around such cells",
     TEXT(subset.where)},
    {FOR(SUBSET), "  --columns GLOBS     only these columns or variables, as in 'Muon_*,MET_pt'",
     LIST(subset.columns, subset.column_count)},
    {FOR(SUBSET), "  --level N           from this level of the dataset's pyramid, which has 1/2^N of the steps",
     PARSED(parse_level)},
    {FOR(COMPOSITE), "  --name", TEXT(command.name)},
    {FOR(SUBSET) | FOR(COMPOSITE), "  --replace           overwrite OUT"},
    {FOR(DEFINE), "  --out OUT           write everything to another dataset or a file, and leave DATASET as it is"},
    {FOR(DEFINE), "  --replace           overwrite a column of that name, and OUT"},
    {FOR(SUBSET) | FOR(DEFINE), "  --with NAME=DATASET another grid, for the script"},
    {FOR(SUBSET) | FOR(COMPOSITE) | FOR(DEFINE), "  --set NAME=LITERAL  assign a name before the script's first line"},
    {FOR(SUBSET) | FOR(COMPOSITE) | FOR(DEFINE), "  --cluster STATE     run the script on the nodes of that cluster"},

    {FOR(ABSTRACT), "  --columns GLOBS     only these variables"},
    {FOR(ABSTRACT), "  --set NAME=LITERAL  assign a name before a script's first line"},
    {FOR(ABSTRACT), "  --with NAME=DATASET another grid, for the script"},
    {FOR(ABSTRACT), "  --memory SIZE       memory to stay within (default: 1G)"},
    {FOR(ABSTRACT), "  --cluster STATE     read the dataset, and encode a lossy copy, on the nodes of that cluster"},
    {FOR(ABSTRACT), "  --replace           overwrite an abstract of that name"},
    {FOR(ABSTRACT), "  --drop              remove it", ORTHANT_OPTION_FLAG},

    {FOR(FIND),
     "  --at DIM=LOW..HIGH  only regions that reach into this range: time=2003-06..2003-08, lon=350..10, lat=60..\n"
     "  --at DIM=VALUE      or to this period, or the nearest step", LIST(find.places, find.place_count)},
    {FOR(FIND), "  --min-cells N       only regions of at least N cells", COUNT(find.min_cells, INT64_MAX)},
    {FOR(FIND), "  --max-cells N       only regions of at most N cells", COUNT(find.max_cells, INT64_MAX)},
    {FOR(FIND), "  --min-certainty C   only regions with a score of at least C, from 0 to 1", PARSED(parse_certainty)},
    {FOR(FIND) | FOR(INFO) | FOR(LOG), "  --json              print JSON"},

    {FOR(VERIFY), "  --recall            read the packs on tape too (default: only ask whether they are there)",
     FLAG(command.recall)},

    {FOR(GC), "  --keep N            keep only the newest N versions (default: all)",
     COUNT(command.gc.keep, INT64_MAX)},
    {FOR(GC), "  --grace TIME        spare what a reader or writer that began this long ago may need (default: 1d)",
     DURATION(command.gc.grace)},
    {FOR(GC), "  --dry-run           say what would be removed, and change nothing", FLAG(command.gc.dry_run)},
    {FOR(GC), "  --sole-owner        also remove unused packs from tape: no backup or other copy uses this archive",
     FLAG(command.gc.is_sole_user_of_archive)},
    {FOR(GC), "  --take-over         no other gc of this dataset is running: forget those that were killed elsewhere",
     FLAG(command.gc.takes_over)},

    {FOR(ARCHIVE), "  --dry-run           say what would be archived, and change nothing",
     FLAG(command.archive.dry_run)},
    {FOR(ARCHIVE), "  --take-over         make the archive this dataset's, after the dataset has moved",
     FLAG(command.archive.takes_over)},

    {FOR(SERVE), "  --port P            the port (default: 8000; 0 takes any that is free)", TEXT(command.port),
     .parse = parse_port},
    {FOR(SERVE), "  --bind ADDRESS      the address to listen on (default: 127.0.0.1, this machine alone)",
     TEXT(command.bind)},
    {FOR(SERVE), "  --token-file FILE   answer only requests that bring the token in this file",
     TEXT(command.token_file)},
    {FOR(SERVE), "  --timeout TIME      how long a client may take over a request, or be silent (default: 30s)",
     DURATION(command.timeout)},

    {FOR(START), "  --slurm             start workers with Slurm, one on each node", FLAG(command.cluster.slurm)},
    {FOR(START), "  --nodes N           how many", COUNT(command.cluster.nodes, ORTHANT_MAX_STARTED_WORKERS)},
    {FOR(START), "  --local N           start N workers on this machine",
     COUNT(command.cluster.local, ORTHANT_MAX_STARTED_WORKERS)},
    {FOR(START), "  --scheduler ADDRESS  use the workers of a Dask cluster that runs already",
     TEXT(command.cluster.scheduler)},
    {FOR(START), "  --cache DIR         a folder on each node's own disk", TEXT(command.cluster.cache)},
    {FOR(START), "  --cache-size SIZE   the most that each worker keeps there", SIZE(command.cluster.cache_size)},
    {FOR(START), "  --slurm-option TEXT  one more argument for salloc, as in --slurm-option=--partition=long",
     WORDS(command.cluster.slurm_options)},
    {FOR(START) | FOR(JOIN),
     "  --interface NAME    the network to listen on (default: that of the host's name; loopback for --local)",
     TEXT(command.cluster.interface)},
    {FOR(START), "  --timeout TIME      how long a node or a job's front end may be silent (default: 30s)"},
    {FOR(START), "  --task-size ROWS    the most rows or cells in a task (default: chosen from the dataset)",
     COUNT(command.cluster.task_size, INT64_MAX)},
    {FOR(START) | FOR(STATUS) | FOR(RESUME), "  --json              print JSON"},
    {FOR(RESUME), "  --partial           with resume: run nothing, and give what has committed"},
    {FOR(RESUME), "  --out OUT           with resume: write the results, as query does"},
    {FOR(RESUME), "  --plot FILE         with resume: draw them"},
    {FOR(RESUME), "  --replace           overwrite OUT and FILE"},

    {FOR(ALL), "  --threads N         how many threads to use (default: one for each core)", PARSED(parse_threads)},

    {FOR(KINDS), "\nMeans at a reduced resolution, which queries use unasked where that is exact:"},
    {FOR(KINDS), "  --reduce DIM=HOW,...  by a number of steps, day, month, season, year or all, as in time=month",
     OF_KIND("reduce", LIST)},
    {FOR(KINDS), "\nA pyramid of means, for 'subset --level' and for maps:"},
    {FOR(KINDS), "  --pyramid           each level has half the steps of the one before", OF_KIND("pyramid", FLAG)},
    {FOR(KINDS), "  --along DIMS        the dimensions to halve (default: all but times, heights and names)",
     OF_KIND("pyramid", LIST)},
    {FOR(KINDS), "  --levels N          how many (default: until at most 16 steps are left)", OF_KIND("pyramid", TEXT)},
    {FOR(KINDS), ""},
    {FOR(KINDS), "  --classify SCRIPT   score cells from 0 to 1, and keep the connected regions for 'orthant find'",
     OF_KIND("classify", TEXT)},
    {FOR(KINDS), "  --from COPY         with --classify: read that lossy copy, and bound each certainty",
     OF_KIND("classify", TEXT)},
    {FOR(KINDS), ""},
    {FOR(KINDS), "  --error-bound VAR=E     a smaller copy of a variable, with no value off by more than E",
     OF_KIND("error-bound", LIST)},
    {FOR(KINDS), "    --transform T         quantise (default), dct, wavelet, eof or complex-eof",
     OF_KIND("error-bound", TEXT)},
    {FOR(KINDS), ""},
    {FOR(KINDS), "  --index COLUMNS         of events: find those of a cut on these columns, as in 'run,event,HLT_*'",
     OF_KIND("index", LIST)},

    /* Only the C API has these. */
    {FOR(BUILD_CALL), "  --friend-file", PARSED(add_friend)},
    {FOR(BUILD_CALL), "  --defined", TEXT(build.defined)},
    {0, "  --file", WORDS(more_files)},
    {0, "  --script-name", TEXT(QUERY(name))},
    {0, "  --python", TEXT(caller.python)},
    {0},
};
/* clang-format on */
