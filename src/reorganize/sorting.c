#include "reorganize/sorting.h"

#include <string.h>

#include "base/threads.h"
#include "dataset/provenance.h"
#include "lang/source.h"
#include "lang/syntax.h"
#include "reorganize/sort_events.h"
#include "write/output.h"

static const char script_name[] = "--sort-by";

static void parse(ort_scope *scope, const void *script) {
    ort_source source = ort_source_make(script_name, script, &scope->arena, &scope->trap);
    ort_parse_query(&source, &scope->arena, &scope->trap);
}

/* On a thread whose stack holds the deepest script. */
static ort_status parse_aside(void *script, int thread, ort_error *err) {
    (void)thread;
    return ort_scope_run(&(ort_scope){0}, parse, script, err);
}

void ort_check_sort_syntax(ort_scope *scope, const char *script) {
    ORTHANT_DO(scope, ort_run_threads(1, parse_aside, (void *)script, ort_scope_error(scope)));
}

ort_rows *ort_sorted_events(ort_scope *scope, ort_dataset *from, const ort_build_options *options) {
    ort_query_options query = {script_name, .threads = options->threads, .on_warning = scope->on_message,
                               .context = scope->context};
    return ort_rows_sorted(scope, from, options->sort_by, ort_scope_copy(scope, &query, sizeof query), options->memory);
}

json_t *ort_sorted_provenance(ort_scope *scope, const ort_dataset *from, ort_dataset *into, json_t *own,
                              const ort_build_options *options) {
    ort_error *err = ort_scope_error(scope);
    bool appends = options->mode == ORTHANT_BUILD_APPEND && into->version;
    json_t *whole = appends ? ort_scope_provenance(scope, into) : own;
    if (appends) {
        if (json_array_extend(json_object_get(whole, "sources"), json_object_get(own, "sources")) != 0 ||
            json_array_extend(json_object_get(whole, "skipped"), json_object_get(own, "skipped")) != 0 ||
            json_object_update_missing(json_object_get(whole, "attributes"), json_object_get(own, "attributes")) != 0)
            ORTHANT_DO(scope, ort_no_memory(err));
        ORTHANT_DO(scope, ort_build_choose_packing(options, whole, err));
    }
    ORTHANT_DO(scope, ort_provenance_note_sorted(whole, options->sort_by, appends ? ort_dataset_rows(into) : 0,
                                                 ort_dataset_rows(from), err));
    return whole;
}
