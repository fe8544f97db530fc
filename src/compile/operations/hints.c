/* "Did you mean ...?" */
#include <ctype.h>
#include <math.h>
#include <string.h>

#include "compile/operations.h"

enum { LONGEST = 64 };

/* Edits, with a swap of neighbours as one; a change of case is free. */
static size_t distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j) {
                size_t changed = cost[i - 1][j - 1] + (tolower((uint8_t)a[i - 1]) != tolower((uint8_t)b[j - 1]));
                best = ORTHANT_MIN(changed, ORTHANT_MIN(cost[i - 1][j], cost[i][j - 1]) + (size_t)1);
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = ORTHANT_MIN(best, cost[i - 2][j - 2] + (size_t)1);
            cost[i][j] = (uint8_t)best;
        }
    return cost[rows][columns];
}

void ort_consider(ort_nearest *nearest, const char *name) {
    size_t far = distance(nearest->wanted, name), length = strlen(nearest->wanted), most = 1 + length / 3;
    if (far > most && length > 2 && strncmp(name, nearest->wanted, length) == 0) far = most;
    if (far > most || far >= length || *name == '.' || strcmp(name, nearest->wanted) == 0) return;
    for (size_t i = 0; i < ORTHANT_COUNT(nearest->names) && name; i++) {
        const char *held = nearest->names[i];
        if (held && strcmp(held, name) == 0) return;
        if (held && nearest->distances[i] <= far) continue;
        size_t held_far = nearest->distances[i];
        nearest->names[i] = name;
        nearest->distances[i] = far;
        name = held;
        far = held_far;
    }
}

const char *ort_suggest(ort_compiler *c, const ort_nearest *nearest, const char *otherwise) {
    if (!nearest->names[0]) return otherwise;
    const char *names = nearest->names[0];
    for (size_t i = 1;
         i < ORTHANT_COUNT(nearest->names) && nearest->names[i] && nearest->distances[i] == nearest->distances[0]; i++)
        names = ort_print(c, "%s or %s", names, nearest->names[i]);
    return ort_print(c, "did you mean %s?", names);
}

static ort_val stand_in(ort_compiler *c) { return ort_scalar_value(c, FLOAT(c, NAN), NULL); }

static void consider_variables(ort_compiler *c, ort_dataset *grid, ort_nearest *nearest) {
    for (size_t i = 0; i < grid->dimension_count; i++) ort_consider(nearest, grid->dimensions[i].name);
    for (size_t i = 0; i < grid->column_count; i++) ort_consider(nearest, ort_column_at(c, grid, i)->name);
}

static void consider_local(void *nearest, const char *name, ort_val value) {
    (void)value;
    ort_consider(nearest, name);
}

ort_val ort_unknown_name(ort_compiler *c, const char *name) {
    if (c->unreached) return stand_in(c);
    ort_nearest nearest = {.wanted = name};
    for (const ort_frame *frame = c->frame; frame; frame = frame->outer)
        ort_names_visit(frame->names, consider_local, &nearest);
    if (c->dataset->is_grid) consider_variables(c, c->dataset, &nearest);
    for (size_t i = 0; i < c->dataset->column_count && !c->dataset->is_grid; i++) {
        const char *column = ort_column_at(c, c->dataset, i)->name;
        ort_consider(&nearest, column);
        ort_consider(&nearest, ort_print(c, "%.*s", (int)strcspn(column, "_"), column));
    }
    const char *hint = ort_suggest(c, &nearest, "`orthant info` lists the columns");
    if (!strcmp(name, "np") || !strcmp(name, "math") || !strcmp(name, "ak"))
        hint = "functions need no prefix: sqrt(x), abs(x), sum(...)";
    if (!strcmp(name, "true") || !strcmp(name, "false")) hint = "write True and False";
    ort_refuse(c, hint, "unknown name '%s'", name);
}

/* Considers the fields of one side of a record, and gives the collection that it comes from. */
static const char *consider_fields(ort_compiler *c, ort_val v, ort_nearest *nearest) {
    for (; v && v->kind != ORTHANT_VALUE_STORED;
         v = v->kind == ORTHANT_VALUE_FIXED && v->count ? v->items[0] : v->inner)
        for (size_t i = 0; v->kind == ORTHANT_VALUE_REPLACED && i < v->count; i += 2)
            ort_consider(nearest, v->items[i]->node->value.s->text);
    for (size_t i = 0; v && i < c->dataset->column_count; i++) {
        const char *column = ort_column_at(c, c->dataset, i)->name;
        size_t length = strlen(v->name);
        if (strncmp(column, v->name, length) == 0 && column[length] == '_') ort_consider(nearest, column + length + 1);
    }
    return v ? v->name : NULL;
}

static bool only_one_side_has(ort_compiler *c, ort_val v, const char *field) {
    while (v && v->kind != ORTHANT_VALUE_CHOICE && v->kind != ORTHANT_VALUE_JOINED) v = v->inner;
    return v && (ort_find_field(c, v->inner, field) || ort_find_field(c, v->other, field) ||
                 only_one_side_has(c, v->inner, field));
}

ort_val ort_unknown_field(ort_compiler *c, ort_val v, const char *field) {
    if (c->unreached) return stand_in(c);
    if (v->kind == ORTHANT_VALUE_ROW) return ort_unknown_name(c, field);
    if (v->kind == ORTHANT_VALUE_VECTOR)
        ort_refuse(c, "it has pt, eta, phi, mass, px, py, pz and energy", "a four-vector has no field '%s'", field);
    if (only_one_side_has(c, v, field))
        ort_refuse(
            c,
            ort_print(c, "joined records keep the fields that all have; give it to the others with replace(r, %s=...)",
                      field),
            "only some of these records have a field '%s'", field);
    ort_nearest nearest = {.wanted = field};
    if (v->kind == ORTHANT_VALUE_CELL) {
        consider_variables(c, v->dataset, &nearest);
        ort_refuse(c, ort_suggest(c, &nearest, "`orthant info` lists the variables"), "%s has no variable '%s'",
                   v->name, field);
    }
    const char *owner = consider_fields(c, v, &nearest);
    if (!owner && v->origin)
        ort_refuse(c,
                   "only a time has fields; one whose units could not be decoded is a number, as `orthant info` shows",
                   "%s has no field '%s'", ort_describe(c, v), field);
    if (!owner)
        ort_refuse(c, "records and four-vectors have fields; a list's size is len(...)", "%s has no field '%s'",
                   ort_describe(c, v), field);
    for (size_t i = 0; i < ORTHANT_COUNT(nearest.names) && nearest.names[i]; i++)
        nearest.names[i] = ort_print(c, "%s.%s", owner, nearest.names[i]);
    ort_refuse(c, ort_suggest(c, &nearest, "`orthant info` lists the columns"), "%s has no field '%s'", owner, field);
}
