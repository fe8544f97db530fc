#include "abstracts/regions/find.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "abstracts/definitions/regions.h"
#include "abstracts/definitions/view.h"
#include "abstracts/regions/classify.h"
#include "abstracts/regions/steps.h"

typedef struct request {
    ort_dataset *grid;
    const ort_find_options *options;
    const ort_query_options *query;
    ort_results *results;
} request;

static bool holds_regions(const ort_named *named) { return strcmp(named->kind, ort_classify_kind.name) == 0; }

static const char *only_classifier(ort_scope *scope, ort_dataset *grid) {
    const ort_named *all;
    const char *names = NULL;
    size_t count, found = 0;
    ORTHANT_DO(scope, ort_named_list(grid, &all, &count, ort_scope_error(scope)));
    for (const ort_named *named = all; named < all + count; named++)
        if (holds_regions(named)) names = found++ ? ort_scope_print(scope, "%s, %s", names, named->name) : named->name;
    if (!found)
        ort_raise(scope, ORTHANT_INVALID, "'%s' has no regions; 'orthant abstract DATASET NAME --classify' makes them",
                  grid->store->location);
    if (found > 1) ort_raise(scope, ORTHANT_INVALID, "name the regions to search, one of: %s", names);
    return names;
}

static const ort_named *classifier(ort_scope *scope, ort_dataset *grid, const char *name) {
    const ort_named *named;
    ORTHANT_DO(scope, ort_named_require(grid, name ?: only_classifier(scope, grid), &named, ort_scope_error(scope)));
    if (!holds_regions(named) || !named->child_count)
        ort_raise(scope, ORTHANT_INVALID, "abstract '%s' was made with --%s, and has no regions", named->name,
                  named->kind);
    ORTHANT_DO(scope, ort_regions_check_current(grid, named->name, ort_scope_error(scope)));
    return named;
}

static unsigned dimension_named(ort_scope *scope, const ort_loop_space *space, const char *place) {
    const char *names = NULL;
    for (unsigned d = 0; d < space->rank; d++) {
        const char *name = space->dimensions[d].name;
        if (strncmp(place, name, strlen(name)) == 0 && place[strlen(name)] == '=') return d;
        names = d ? ort_scope_print(scope, "%s, %s", names, name) : name;
    }
    ort_raise(scope, ORTHANT_INVALID, "a place is DIMENSION=LOW..HIGH or DIMENSION=VALUE, along one of %s; '%s' is not",
              names, place);
}

/* For each dimension, a byte for each step; or NULL if any will do. */
static void choose_steps(ort_scope *scope, const request *asked, const ort_loop_space *space, uint8_t **wanted) {
    for (size_t i = 0; i < asked->options->place_count; i++) {
        const char *place = asked->options->places[i];
        unsigned d = dimension_named(scope, space, place);
        const ort_loop_dimension *along = &space->dimensions[d];
        uint64_t steps = space->layout.extent[d];
        if (steps > ORTHANT_MAX_AXIS_STEPS)
            ort_raise(scope, ORTHANT_INVALID, "'%s' is past the limit of %d steps for a coordinate that is searched",
                      along->name, ORTHANT_MAX_AXIS_STEPS);
        if (!wanted[d]) wanted[d] = memset(ort_scope_zeroed(scope, steps + 1, 1), true, steps);
        const ort_column *coordinate = ort_scope_coordinate(scope, asked->grid, along);
        ort_narrow_steps(scope, along, coordinate && coordinate->facts.role == ORTHANT_LONGITUDE,
                         place + strlen(along->name) + 1, wanted[d], steps);
    }
}

/* A coordinate in no order may have too many runs of steps to be worth a condition. */
static const char *meeting(ort_scope *scope, const ort_loop_space *space, unsigned d, const uint8_t *wanted) {
    enum { MOST_RUNS = 8 };
    const char *any = "False";
    uint64_t steps = space->layout.extent[d];
    for (uint64_t first = 0, end = 0, runs = 0; first < steps; first = ++end) {
        while (end < steps && wanted[end]) end++;
        if (first == end) continue;
        if (++runs > MOST_RUNS) return "True";
        any = ort_scope_print(scope, "%s or start%u < %" PRIu64 " and start%u + steps%u > %" PRIu64, any, d, end, d, d,
                              first);
        if (space->dimensions[d].wraps)
            any = ort_scope_print(scope, "%s or start%u + steps%u > %" PRIu64, any, d, d, first + steps);
    }
    return any;
}

/* No true region is missed. On lossy cells it may be any part of one that was kept, however large that is. */
static const char *condition_of(ort_scope *scope, const ort_find_options *options, const ort_region_list *list,
                                uint8_t *const *wanted) {
    const char *all = ort_scope_print(scope, "certainty_high >= %s and cells >= %" PRIu64,
                                      ort_format_float(options->min_certainty).text, options->min_cells);
    if (options->max_cells && !list->is_lossy)
        all = ort_scope_print(scope, "%s and cells <= %" PRIu64, all, options->max_cells);
    for (unsigned d = 0; d < list->space->rank; d++)
        if (wanted[d]) all = ort_scope_print(scope, "%s and (%s)", all, meeting(scope, list->space, d, wanted[d]));
    return all;
}

static void keep_meeting(ort_region_list *list, unsigned d, const uint8_t *wanted) {
    ort_kept_region *all = ort_regions_of(list);
    size_t kept = 0;
    for (size_t i = 0; i < ort_region_count(list); i++) {
        uint64_t start = all[i].start[d], ahead = ORTHANT_MIN(all[i].steps[d], list->space->layout.extent[d] - start);
        if (memchr(wanted + start, true, ahead) || memchr(wanted, true, all[i].steps[d] - ahead)) all[kept++] = all[i];
    }
    list->regions->size = kept * sizeof *all;
}

static int largest_first(const void *first, const void *second) {
    const ort_kept_region *a = first, *b = second;
    if (a->cells != b->cells) return a->cells > b->cells ? -1 : 1;
    for (unsigned d = 0; d < ORTHANT_MAX_DIMENSIONS; d++)
        if (a->start[d] != b->start[d]) return a->start[d] < b->start[d] ? -1 : 1;
    if (a->certainty_high != b->certainty_high) return a->certainty_high > b->certainty_high ? -1 : 1;
    return memcmp(a->steps, b->steps, sizeof a->steps);
}

typedef struct listing {
    ort_scope *scope;
    ort_results *results;
    int64_t *offsets;
} listing;

static void *lasting(const listing *out, size_t size) {
    return ort_trap_memory(&out->scope->trap, ort_results_allocate(out->results, size));
}

static const char *lasting_text(const listing *out, const char *text) {
    return memcpy(lasting(out, strlen(text) + 1), text, strlen(text) + 1);
}

static ort_scalar *add_column(const listing *out, const char *name, ort_type type, const ort_clock *clock) {
    ort_result *result = out->results->items;
    ort_scalar *values = lasting(out, (size_t)(out->offsets[1] + 1) * sizeof *values);
    result->fields[result->field_count++] = (ort_array){lasting_text(out, name),
                                                        type,
                                                        .is_column = true,
                                                        .depth = 1,
                                                        .levels = {{out->offsets}},
                                                        .data = values,
                                                        .calendar = clock ? clock->calendar : ORTHANT_STANDARD,
                                                        .is_time = clock != NULL};
    return values;
}

static void add_measures(const listing *out, const ort_region_list *list) {
    ort_scalar *cells = add_column(out, "cells", ORTHANT_INT, NULL);
    ort_scalar *sure = list->is_lossy ? add_column(out, "sure_cells", ORTHANT_INT, NULL) : NULL;
    ort_scalar *certainty = add_column(out, "certainty", ORTHANT_FLOAT, NULL);
    ort_scalar *low = list->is_lossy ? add_column(out, "certainty_low", ORTHANT_FLOAT, NULL) : NULL;
    ort_scalar *high = list->is_lossy ? add_column(out, "certainty_high", ORTHANT_FLOAT, NULL) : NULL;
    for (size_t i = 0; i < ort_region_count(list); i++) {
        const ort_kept_region *region = &ort_regions_of(list)[i];
        cells[i].i = (int64_t)region->cells;
        certainty[i].f = ort_certainty_of(region);
        if (!sure || !low || !high) continue;
        sure[i].i = (int64_t)region->sure_cells;
        low[i].f = region->certainty_low;
        high[i].f = region->certainty_high;
    }
}

static void list_regions(ort_scope *scope, const char *name, const ort_region_list *list, ort_results *results) {
    enum { MOST_MEASURES = 5 };
    const ort_loop_space *space = list->space;
    listing out = {scope, results};
    ort_result_spec *spec = ort_trap_memory(&scope->trap, ort_arena_zeroed(&results->program->arena, sizeof *spec));
    *spec = (ort_result_spec){lasting_text(&out, name), .kind = ORTHANT_RESULT_REGIONS, .space = space};
    results->program->results = spec;
    results->program->result_count = 1;
    results->items = lasting(&out, sizeof *results->items);
    *results->items =
        (ort_result){spec, 1, .fields = lasting(&out, (MOST_MEASURES + 2 * (size_t)space->rank) * sizeof(ort_array))};
    out.offsets = lasting(&out, 2 * sizeof *out.offsets);
    out.offsets[1] = (int64_t)ort_region_count(list);
    add_measures(&out, list);
    for (unsigned d = 0; d < space->rank; d++) {
        const ort_loop_dimension *along = &space->dimensions[d];
        for (int upper = 0; upper < 2; upper++) {
            ort_scalar *bounds = add_column(&out, ort_scope_print(scope, "%s_%s", along->name, upper ? "high" : "low"),
                                            along->type, along->clock);
            for (size_t i = 0; i < ort_region_count(list); i++)
                bounds[i] = ort_region_bound(space, &ort_regions_of(list)[i], d, upper);
        }
    }
}

/* A script has recorded its lossy variables. Without one, they are among the sources. */
static const char *lossy_of(ort_scope *scope, ort_dataset *grid, const ort_named *named) {
    const char *recorded = json_string_value(json_object_get(ort_scope_parse(scope, named->facts), "bounds"));
    json_t *bounds = ort_scope_parse(scope, recorded);
    const char *from = json_string_value(json_object_get(ort_scope_parse(scope, named->options), "from"));
    const ort_named *copy = NULL;
    if (from && !recorded) ORTHANT_DO(scope, ort_named_find(grid, from, &copy, ort_scope_error(scope)));
    if (copy && copy->child_count) grid = ort_scope_child(scope, grid, copy->children);
    for (size_t i = 0; !recorded && i < named->source_count; i++) {
        const ort_column *source = ort_column_named(scope, grid, named->sources[i].column);
        if (source && source->facts.loss.error > 0)
            ort_scope_set(scope, bounds, source->name, json_real(source->facts.loss.bound));
    }
    return json_object_size(bounds) ? recorded ?: ort_scope_dump(scope, bounds) : NULL;
}

static void find(ort_scope *scope, const void *context) {
    const request *asked = context;
    ort_results *results = asked->results;
    const ort_named *named = classifier(scope, asked->grid, asked->options->name);
    ort_region_list list = {.regions = ort_scope_buffer(scope)};
    results->program = ort_regions_space(scope, asked->grid, named, &list.is_lossy);
    list.space = &results->program->space;
    const char *lossy = lossy_of(scope, asked->grid, named);
    if (lossy) results->program->lossy = lasting_text(&(listing){scope, results}, lossy);
    uint8_t *wanted[ORTHANT_MAX_DIMENSIONS] = {0};
    choose_steps(scope, asked, list.space, wanted);
    results->scan = ort_regions_read(scope, ort_scope_child(scope, asked->grid, named->children),
                                     condition_of(scope, asked->options, &list, wanted), asked->query, &list);
    for (unsigned d = 0; d < list.space->rank; d++)
        if (wanted[d]) keep_meeting(&list, d, wanted[d]);
    if (ort_region_count(&list))
        qsort(ort_regions_of(&list), ort_region_count(&list), sizeof(ort_kept_region), largest_first);
    results->budget.left = INT64_MAX; /* the list, which is larger, has fitted */
    list_regions(scope, named->name, &list, results);
}

ort_status ort_find_regions(ort_dataset *grid, const ort_find_options *options, const ort_query_options *query,
                            ort_results *results, ort_error *err) {
    return ort_scope_run(&(ort_scope){0}, find, &(request){grid, options, query, results}, err);
}
