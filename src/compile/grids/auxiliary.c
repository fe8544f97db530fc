/* A dimension without a coordinate joins by position. Auxiliary coordinates, such as the names of stations or the
 * latitudes of a curvilinear grid, can show that the same position is another place in each grid. */
#include <math.h>
#include <string.h>

#include "base/units.h"
#include "compile/deferred.h"
#include "compile/grids/grids.h"
#include "dataset/deferred.h"
#include "plan/memo.h"

/* Positions are often rounded to two decimals of a degree. */
#define TOLERANCE 0.01
#define FLOAT32_ROUNDING 1e-6

static bool joins_by_position(ort_compiler *c, ort_val cell, size_t own, size_t other) {
    const ort_dimension *a = &c->dataset->dimensions[own], *b = &cell->dataset->dimensions[other];
    return !cell->items[other] && strcmp(a->name, b->name) == 0 && a->length == b->length &&
           !ort_axis_variable(c, c->dataset, own) && !ort_axis_variable(c, cell->dataset, other);
}

static bool are_comparable(ort_compiler *c, ort_val cell, const ort_column *own, const ort_column *other) {
    bool alike = own->facts.rank == other->facts.rank && own->facts.role == other->facts.role &&
                 (own->dtype == ORTHANT_DTYPE_STRING) == (other->dtype == ORTHANT_DTYPE_STRING);
    for (unsigned d = 0; alike && d < own->facts.rank; d++)
        alike = joins_by_position(c, cell, own->facts.dimensions[d], other->facts.dimensions[d]);
    if (!alike) return false;
    if (own->facts.role == ORTHANT_TIME) return own->facts.clock.calendar == other->facts.clock.calendar;
    bool differ;
    ort_trap_check(c->graph.trap, ort_units_differ_in_scale(ort_text_attribute(c, own->attributes, "units"),
                                                            ort_text_attribute(c, other->attributes, "units"), &differ,
                                                            c->graph.trap->err));
    return !differ;
}

static bool is_label(const ort_column *variable) {
    return variable->facts.rank == 1 && variable->facts.role == ORTHANT_PLAIN &&
           (variable->dtype == ORTHANT_DTYPE_STRING || strstr(variable->attributes, "\"cf_role\""));
}

/* The line along dimension `d` through the middle, which costs little however large the grid is. */
static const ort_scalar *read_line(ort_compiler *c, ort_dataset *dataset, const ort_column *variable, unsigned d) {
    ort_box line = ort_layout_whole(&variable->layout);
    for (unsigned across = 0; across < variable->facts.rank; across++)
        if (across != d) line.start[across] = line.size[across] / 2, line.size[across] = 1;
    line.cells = line.cells ? line.size[d] : 0;
    return ort_read_table(c, dataset, variable, line,
                          variable->dtype == ORTHANT_DTYPE_STRING ? ORTHANT_STR : ORTHANT_FLOAT,
                          variable->facts.role == ORTHANT_TIME ? &variable->facts.clock : NULL)
        ->items;
}

/* A missing value differs from nothing. */
static bool differ(const ort_column *variable, ort_scalar a, ort_scalar b) {
    if (variable->dtype == ORTHANT_DTYPE_STRING) return a.s && b.s && a.s != b.s;
    double distance = fabs(variable->facts.role == ORTHANT_LONGITUDE ? remainder(a.f - b.f, 360) : a.f - b.f);
    if (variable->facts.role == ORTHANT_TIME) return distance >= 1;
    return distance > TOLERANCE + (is_label(variable) ? 0 : FLOAT32_ROUNDING * fabs(a.f));
}

/* Ocean models leave parts of a curvilinear grid's coordinates unset over land, so there most of a line must differ. */
static void check(ort_compiler *c, ort_val cell, const ort_column *own, const ort_column *other) {
    for (unsigned d = 0; d < own->facts.rank && ort_layout_whole(&own->layout).cells; d++) {
        const ort_dimension *along = &c->dataset->dimensions[own->facts.dimensions[d]];
        const ort_scalar *a = read_line(c, c->dataset, own, d), *b = read_line(c, cell->dataset, other, d);
        size_t differences = 0;
        for (size_t i = 0; i < along->length; i++) differences += differ(own, a[i], b[i]);
        if (differences > (own->facts.rank > 1 ? along->length / 2 : 0))
            ort_refuse(c,
                       ort_print(c, "give the grids one order, or to join by position regardless, write %s.at(%s=%s)",
                                 cell->name, along->name, along->name),
                       "'%s' has no coordinate, and '%s' shows that its steps are not the same here and in %s",
                       along->name, own->name, cell->name);
    }
}

/* Checks either the labels among `names` or the others. False if there were none to compare. */
static bool check_named(ort_compiler *c, ort_val cell, const char *names, bool labels) {
    bool compared = false;
    for (size_t length; (length = strcspn(names += strspn(names, " "), " ")); names += length) {
        const char *name = ort_print(c, "%.*s", (int)length, names);
        const ort_column *own = ort_column_by_name(c, c->dataset, name),
                         *other = ort_column_by_name(c, cell->dataset, name);
        if (!own || !other || is_label(other) != labels || !are_comparable(c, cell, own, other)) continue;
        /* The query is compiled again once these have been read from their files. */
        ort_want_column(c, c->dataset, own);
        ort_want_column(c, cell->dataset, other);
        if (!ort_is_deferred(own) && !ort_is_deferred(other)) check(c, cell, own, other);
        compared = true;
    }
    return compared;
}

/* Labels decide, since a model's output at stations has the positions of its own cells. */
void ort_check_same_places(ort_compiler *c, ort_val cell, const ort_column *variable) {
    ort_memo_key key = {ORTHANT_MEMO_PLACES_CHECKED, variable, cell->items};
    if (!c->dataset->is_grid || ort_memo_at(&c->graph, key)->number) return;
    const char *names = ort_text_attribute(c, variable->attributes, "coordinates");
    if (!check_named(c, cell, names, true)) check_named(c, cell, names, false);
    ort_memo_at(&c->graph, key)->number = true;
}
