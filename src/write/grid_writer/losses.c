#include "write/grid_writer/losses.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "codec/lossy/lossy.h"
#include "formats/in/attributes.h"

ort_status ort_error_bounds_parse(const char *text, ort_arena *arena, const ort_error_bound **out, ort_error *err) {
    char *rest = ort_arena_text(arena, text, strlen(text));
    ort_error_bound *bounds = ort_arena_zeroed(arena, (strlen(text) / 2 + 2) * sizeof *bounds);
    if (!rest || !bounds) return ort_no_memory(err);
    for (ort_error_bound *next = bounds; rest; next++) {
        char *item = strsep(&rest, ","), *equals = strrchr(item, '=');
        if (!equals || equals == item)
            return ort_fail(err, ORTHANT_INVALID, "--error-bound takes VARIABLE=BOUND, as in tas=0.1, not '%s'", item);
        *equals = 0;
        ORTHANT_TRY(ort_parse_amount("--error-bound", equals + 1, &next->bound, err));
        for (const ort_error_bound *earlier = bounds; earlier < next; earlier++)
            if (strcmp(earlier->variable, item) == 0)
                return ort_fail(err, ORTHANT_INVALID, "--error-bound names '%s' twice", item);
        next->variable = item;
    }
    *out = bounds;
    return ORTHANT_OK;
}

static bool is_bounds(const char *name, const ort_column *columns, size_t count) {
    bool found = false;
    for (size_t i = 0; i < count && !found; i++) {
        json_t *attributes = json_loads(columns[i].attributes, JSON_ALLOW_NUL, NULL);
        found = ort_attribute_is(attributes, "bounds", name);
        json_decref(attributes);
    }
    return found;
}

/* Queries take coordinates, their bounds and whatever else lies along one dimension as exact. */
static ort_status check_roundable(const ort_column *column, ort_error *err) {
    if (ort_dtype_read_as(column->dtype) != ORTHANT_FLOAT)
        return ort_fail(err, ORTHANT_INVALID, "it holds %s, and only floats are rounded",
                        ort_dtype_name(column->dtype));
    if (column->facts.rank < 2 || column->facts.role != ORTHANT_PLAIN)
        return ort_fail(err, ORTHANT_INVALID, "only fields of two or more dimensions are rounded, and no coordinates");
    return ORTHANT_OK;
}

static bool is_asked_for(const ort_loss *loss, double bound, const char *transform) {
    return loss->bound == bound && (bound == 0 || !transform || strcmp(loss->transform, transform) == 0);
}

static ort_status choose(const ort_grid_options *options, ort_column *column, const ort_variable_plan *plan,
                         double bound, ort_error *err) {
    ort_loss *loss = &column->facts.loss;
    if (is_asked_for(loss, bound, options->transform)) return ORTHANT_OK;
    bool is_stored = !plan->column || plan->earlier || (options->cells == ORTHANT_SOME_ORIGINALS && loss->bound > 0);
    if (is_stored && loss->bound == 0)
        return ort_fail(err, ORTHANT_INVALID, "it is stored without loss, and an append cannot change that");
    if (is_stored)
        return ort_fail(err, ORTHANT_INVALID, "it is stored within %s by '%s', and an append cannot change that",
                        ort_format_float(loss->bound).text, loss->transform);
    ORTHANT_TRY(check_roundable(column, err));
    double used = options->cells == ORTHANT_ORIGINALS ? 0 : loss->bound;
    if (used > 0 && bound <= used)
        return ort_fail(err, ORTHANT_INVALID, "its values may be off by %s already, so the bound must be larger",
                        ort_format_float(used).text);
    *loss = (ort_loss){bound, used > 0 ? nextafter(bound - used, 0) : bound};
    if (bound > 0)
        snprintf(loss->transform, sizeof loss->transform, "%s",
                 options->transform ? options->transform : ORTHANT_DEFAULT_TRANSFORM);
    return ORTHANT_OK;
}

static ort_status apply_bound(const ort_grid_options *options, const ort_error_bound *given, ort_column *columns,
                              const ort_variable_plan *plans, size_t count, ort_error *err) {
    size_t place = 0;
    while (place < count && strcmp(columns[place].name, given->variable) != 0) place++;
    ort_status status = place == count ? ort_fail(err, ORTHANT_INVALID, "there is no such variable")
                        : is_bounds(given->variable, columns, count)
                            ? ort_fail(err, ORTHANT_INVALID, "it holds the bounds of a coordinate, which stay exact")
                            : choose(options, &columns[place], &plans[place], given->bound, err);
    return status == ORTHANT_OK ? status : ort_wrap(err, status, "--error-bound for '%s'", given->variable);
}

ort_status ort_losses_choose(const ort_grid_options *options, ort_column *columns, const ort_variable_plan *plans,
                             size_t count, ort_arena *arena, ort_error *err) {
    const ort_error_bound *given = &(ort_error_bound){0};
    if (options->error_bounds) ORTHANT_TRY(ort_error_bounds_parse(options->error_bounds, arena, &given, err));
    else if (options->transform) return ort_fail(err, ORTHANT_INVALID, "--transform needs an --error-bound");
    if (options->transform) ORTHANT_TRY(ort_transform_check(options->transform, err));
    for (; given->variable; given++) ORTHANT_TRY(apply_bound(options, given, columns, plans, count, err));
    for (size_t i = 0; i < count; i++) {
        if (!plans[i].source) continue;
        ort_slab_loss loss = ort_loss_of_plan(options, &plans[i]);
        if (loss.moves == ORTHANT_MOVES_ALL) ORTHANT_TRY(ort_transform_check(columns[i].facts.loss.transform, err));
    }
    return ORTHANT_OK;
}

ort_slab_loss ort_loss_of_plan(const ort_grid_options *options, const ort_variable_plan *plan) {
    const ort_loss *own = &plan->column->facts.loss;
    ort_loss given = plan->source && options->cells != ORTHANT_ORIGINALS ? plan->source->facts.loss : (ort_loss){0};
    ort_slab_loss loss = {ORTHANT_MOVES_NONE, given.error, plan->first_step};
    if (!plan->source) return loss;
    if (given.bound == 0 || own->allowance <= own->bound - given.bound) loss.moves = ORTHANT_MOVES_ALL;
    else if (options->cells == ORTHANT_SOME_ORIGINALS && own->allowance == own->bound &&
             strcmp(own->transform, "quantise") == 0)
        loss.moves = ORTHANT_MOVES_OFF_LATTICE;
    if (own->bound == 0) loss.moves = ORTHANT_MOVES_NONE;
    return loss;
}
