#include "ingest/build_options.h"

#include <stdlib.h>
#include <string.h>

#include "base/format.h"

/* clang-format off */
enum {
    APPEND, REPLACE, SKIP_BAD, IGNORE_VALID_RANGE, REPEAT, /* flags */
    TREE, COLUMNS, LABEL, FRIEND, FRIEND_FILE, LEAF_SIZE, MEMORY, OVERLAP, LEAF_SHAPE, SCHEME, ORDER, SPREAD,
    PACK_SIZE, ERROR_BOUND, TRANSFORM, CRITERION, PACK_COLUMNS, WORKLOAD, DEVICE, SORT_BY, CLUSTER, DEFINED,
    OPTIONS,
};
static const char *const names[OPTIONS] = {
    "append", "replace", "skip-bad", "ignore-valid-range", "repeat",
    "tree", "columns", "label", "friend", "friend-file", "leaf-size", "memory", "overlap", "leaf-shape", "scheme",
    "order", "spread", "pack-size", "error-bound", "transform", "criterion", "pack-columns", "workload", "device",
    "sort-by", "cluster", "defined",
};
/* clang-format on */

static int number_of(const char *name) {
    int number = 0;
    while (number < OPTIONS && strcmp(names[number], name) != 0) number++;
    return number;
}

bool ort_is_build_option(const char *name) {
    return number_of(name) < OPTIONS || strcmp(name, "abstract") == 0 || ort_abstract_flag_named(name);
}

ort_status ort_build_choices_start(ort_build_choices *out, size_t most, ort_error *err) {
    const char **words = calloc(6 * most + 1, sizeof *words);
    ort_words *friends = calloc(most + 1, sizeof *friends);
    ort_anticipated *queries = calloc(most + 1, sizeof *queries);
    *out = (ort_build_choices){.options.workload.queries = queries, .friends = friends, .words = words};
    if (!words || !friends || !queries) return ort_no_memory(err);
    out->next_friend = words + 3 * most;
    out->options = (ort_build_options){.files = {words},
                                       .columns = {words + most},
                                       .labels = {words + 2 * most},
                                       .friends = friends,
                                       .pack_columns = {words + 5 * most},
                                       .workload = {queries},
                                       .grid = {.error_bounds = {words + 4 * most}, .spread = -1},
                                       .memory = ORTHANT_USUAL_BUILD_MEMORY};
    return ORTHANT_OK;
}

void ort_build_choices_free(ort_build_choices *choices) {
    ort_abstract_requests_free(&choices->options.abstracts);
    free(choices->options.workload.queries);
    free(choices->words);
    free(choices->friends);
}

static void add(ort_words *words, const char *text) { words->items[words->count++] = text; }

static void add_friend(ort_build_choices *choices, bool starts_chain, const char *file) {
    size_t *count = &choices->options.friend_count;
    if (starts_chain || !*count) choices->friends[(*count)++] = (ort_words){choices->next_friend};
    add(&choices->friends[*count - 1], file);
    choices->next_friend++;
}

static ort_status choose_mode(ort_build_mode mode, ort_build_options *options, ort_error *err) {
    if (options->mode && options->mode != mode)
        return ort_fail(err, ORTHANT_INVALID, "give --append or --replace, not both");
    options->mode = mode;
    return ORTHANT_OK;
}

static ort_status parse_overlap(const char *text, ort_overlap *out, ort_error *err) {
    if (strcmp(text, "first") == 0) *out = ORTHANT_OVERLAP_FIRST;
    else if (strcmp(text, "last") == 0) *out = ORTHANT_OVERLAP_LAST;
    else return ort_fail(err, ORTHANT_INVALID, "--overlap takes 'first' or 'last', not '%s'", text);
    return ORTHANT_OK;
}

static ort_status parse_memory(const char *text, uint64_t *out, ort_error *err) {
    ORTHANT_TRY(ort_parse_size("--memory", text, out, err));
    if (*out >= ORTHANT_LEAST_BUILD_MEMORY) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "--memory must be at least %dM", ORTHANT_LEAST_BUILD_MEMORY >> 20);
}

static ort_status parse_pack_size(const char *text, uint64_t *out, ort_error *err) {
    ORTHANT_TRY(ort_parse_size("--pack-size", text, out, err));
    return *out >= 1 << 10 ? ORTHANT_OK : ort_fail(err, ORTHANT_INVALID, "--pack-size must be at least 1K");
}

ort_status ort_build_choose(ort_build_choices *choices, const char *name, const char *text, ort_error *err) {
    ort_build_options *options = &choices->options;
    int option = number_of(name);
    if (ort_abstract_wants(&options->abstracts, name) || (option == OPTIONS && ort_abstract_flag_named(name)))
        return ort_abstract_choose(&options->abstracts, name, text, err);
    if (option == OPTIONS || (option < TREE) != !text)
        return ort_fail(err, ORTHANT_INVALID, "there is no option '%s' that takes %s value", name, text ? "a" : "no");
    switch (option) {
    case APPEND: return choose_mode(ORTHANT_BUILD_APPEND, options, err);
    case REPLACE: return choose_mode(ORTHANT_BUILD_REPLACE, options, err);
    case SKIP_BAD: options->skip_bad = true; break;
    case REPEAT: options->repeat = true; break;
    case IGNORE_VALID_RANGE: options->grid.ignore_valid_range = true; break;
    case SORT_BY: options->sort_by = text; break;
    case CLUSTER: options->cluster = text; break;
    case DEFINED: options->defined = text; break;
    case TREE: options->tree = text; break;
    case COLUMNS: add(&options->columns, text); break;
    case LABEL: add(&options->labels, text); break;
    case FRIEND:
    case FRIEND_FILE: add_friend(choices, option == FRIEND, text); break;
    case LEAF_SIZE: return ort_parse_count("--leaf-size", text, ORTHANT_MAX_LEAF_ROWS, &options->leaf_rows, err);
    case MEMORY: return parse_memory(text, &options->memory, err);
    case PACK_SIZE: return parse_pack_size(text, &options->pack_bytes, err);
    case OVERLAP: return parse_overlap(text, &options->grid.overlap, err);
    case LEAF_SHAPE: options->grid.leaf_shape = text; break;
    case SCHEME: options->grid.scheme = text; break;
    case ERROR_BOUND: add(&options->grid.error_bounds, text); break;
    case TRANSFORM: options->grid.transform = text; break;
    case CRITERION: options->grid.criterion = text; break;
    case PACK_COLUMNS: add(&options->pack_columns, text); break;
    case WORKLOAD: options->workload.queries[options->workload.count++].text = text; break;
    case DEVICE: options->workload.device = text; break;
    case ORDER: options->grid.order = text; break;
    default: return ort_parse_amount("--spread", text, &options->grid.spread, err);
    }
    return ORTHANT_OK;
}
