#include "api/options.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "abstracts/regions/find.h"
#include "base/format.h"
#include "base/limits.h"
#include "cluster/runner.h"
#include "ingest/build_options.h"

const char *ort_version(void) { return ORTHANT_VERSION; }

ort_options *ort_options_new(void) { return calloc(1, sizeof(ort_options)); }

void ort_options_free(ort_options *options) {
    if (!options) return;
    ort_buffer *lists[] = {&options->choices, &options->settings, &options->columns, &options->others};
    for (size_t i = 0; i < ORTHANT_COUNT(lists); i++) ort_buffer_free(lists[i]);
    ort_arena_free(&options->texts);
    free(options);
}

static ort_status add_word(ort_buffer *list, const char *word, const char *const **items, size_t *count,
                           ort_error *err) {
    ort_buffer_add(list, &word, sizeof word);
    *items = (const char *const *)list->bytes;
    *count = list->size / sizeof word;
    return ort_buffer_status(list, err);
}

static ort_status check_for_build(ort_choice choice, ort_error *err) {
    if (ort_abstract_flag_named(choice.name) || ort_is_find_option(choice.name) || strcmp(choice.name, "drop") == 0)
        return ORTHANT_OK;
    ort_build_choices scratch;
    ORTHANT_TRY(ort_build_choices_start(&scratch, 1, err));
    ort_status status = ort_build_choose(&scratch, choice.name, choice.value, err);
    ort_build_choices_free(&scratch);
    return status;
}

static ort_status take_flag(ort_options *options, const char *name, ort_error *err) {
    ort_operation_options *operation = &options->subset.operation;
    if (strcmp(name, "replace") == 0) operation->replace = true;
    else if (strcmp(name, "explain") == 0) operation->query.explain = true;
    else if (strcmp(name, "approximate") == 0)
        operation->query.approximate = true, operation->query.tolerance = INFINITY;
    else if (strcmp(name, "remember") == 0) operation->query.remember = true;
    else if (strcmp(name, "partial") == 0) operation->query.partial = true;
    else if (strcmp(name, "no-prune") == 0) operation->query.no_prune = true;
    else return check_for_build((ort_choice){name, NULL}, err);
    return ORTHANT_OK;
}

static ort_status take_value(ort_options *options, const char *name, const char *value, ort_error *err) {
    ort_subset_options *subset = &options->subset;
    ort_query_options *query = &subset->operation.query;
    uint64_t number;
    if (strcmp(name, "set") == 0)
        return add_word(&options->settings, value, &query->settings, &query->setting_count, err);
    if (strcmp(name, "columns") == 0)
        return add_word(&options->columns, value, &subset->columns, &subset->column_count, err);
    if (strcmp(name, "threads") == 0) {
        ORTHANT_TRY(ort_parse_count("--threads", value, ORTHANT_MAX_THREADS, &number, err));
        query->threads = (int)number;
    } else if (strcmp(name, "memory") == 0) {
        ORTHANT_TRY(ort_parse_size("--memory", value, &number, err));
        query->memory = number;
    } else if (strcmp(name, "tolerance") == 0) {
        ORTHANT_TRY(ort_parse_amount("--tolerance", value, &query->tolerance, err));
        query->approximate = true;
    } else if (strcmp(name, "level") == 0) return ort_parse_level(value, &subset->level, err);
    else if (strcmp(name, "where") == 0) subset->where = value;
    else if (strcmp(name, "out") == 0) options->out = value;
    else if (strcmp(name, "cluster") == 0) ort_use_cluster(query, value);
    else if (strcmp(name, "script-name") == 0) query->name = value;
    else if (strcmp(name, "python") == 0) options->caller.python = value;
    else if (strcmp(name, "file") != 0) return check_for_build((ort_choice){name, value}, err);
    return ORTHANT_OK;
}

static const char *keep(ort_options *options, const char *text) {
    return text ? ort_arena_text(&options->texts, text, strlen(text)) : NULL;
}

ort_status ort_options_set(ort_options *options, const char *name, const char *value, ort_error *err) {
    ort_choice choice = {keep(options, name), keep(options, value)};
    if (!choice.name || (value && !choice.value)) return ort_no_memory(err);
    ORTHANT_TRY(value ? take_value(options, name, choice.value, err) : take_flag(options, name, err));
    ort_buffer_add(&options->choices, &choice, sizeof choice);
    return ort_buffer_status(&options->choices, err);
}

ort_status ort_options_with(ort_options *options, const char *name, ort_dataset *grid, ort_error *err) {
    ort_named_dataset other = {keep(options, name), grid};
    if (!other.name) return ort_no_memory(err);
    ort_buffer_add(&options->others, &other, sizeof other);
    options->subset.operation.query.others = (const ort_named_dataset *)options->others.bytes;
    options->subset.operation.query.other_count = options->others.size / sizeof other;
    return ort_buffer_status(&options->others, err);
}

void ort_options_on_message(ort_options *options, void (*hear)(void *, const char *), void *context) {
    options->subset.operation.query.on_warning = hear;
    options->subset.operation.query.context = context;
}

void ort_options_on_estimate(ort_options *options, void (*take)(void *, ort_results *), void *context) {
    options->subset.operation.query.on_estimate = take;
    options->subset.operation.query.watcher = context;
}

void ort_options_cancel(ort_options *options) { options->caller.cancelled = true; }

double ort_options_progress(const ort_options *options) {
    double done = options->caller.done;
    return ORTHANT_MIN(done, 1);
}
