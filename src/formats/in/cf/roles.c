#include "formats/in/cf/roles.h"

#include <math.h>
#include <string.h>

#include "formats/in/attributes.h"
#include "formats/in/cf/clock.h"
#include "formats/in/cf/coordinates.h"
#include "formats/out/attributes.h"

enum { MOST_CORRECTED_CELLS = 1 << 21 }; /* of a time of several dimensions, which is read whole to find its grain */

static const char absolute_units[] = "days since 1970-01-01";

typedef struct finder {
    const ort_array_file *file;
    const ort_file_array *const *arrays;
    ort_decoding *decodings;
    ort_grid *grid;
    ort_grid_variable *variables;
    ort_buffer stamps, edges;
} finder;

static int named_by(const finder *self, size_t variable, const char *attribute) {
    const char *name = ort_attribute_text(self->arrays[variable]->attributes, attribute);
    size_t length = ort_cf_next_name(&name);
    int named = length ? ort_cf_find_variable(self->grid, name, length) : -1;
    return named >= 0 && named != (int)variable && self->variables[named].dtype != ORTHANT_DTYPE_STRING ? named : -1;
}

static ort_status read_whole(const finder *self, size_t variable, ort_buffer *out, ort_error *err) {
    ort_box whole = ort_cf_whole(self->grid, variable);
    return ort_cf_read_meaning(self->grid, variable, &whole, out, err);
}

/* Where all the stamps are late, queries take the middle of the bounds. */
static ort_status warn_of_late_stamps(finder *self, size_t time, size_t bounds, ort_error *err) {
    size_t count = self->stamps.size / sizeof(double), late = 0;
    if (ort_cf_whole(self->grid, bounds).cells != 2 * count) return ORTHANT_OK;
    ORTHANT_TRY(read_whole(self, bounds, &self->edges, err));
    const double *stamps = (const double *)self->stamps.bytes, *edges = (const double *)self->edges.bytes;
    for (size_t i = 0; i < count; i++, edges += 2)
        late += stamps[i] == fmax(edges[0], edges[1]) && stamps[i] > fmin(edges[0], edges[1]);
    if (late && late < count)
        ort_reading_say(
            self->file->reading, self->file->path,
            "warning: '%s' has only some stamps on the upper edge of their own bounds, so those group into the next "
            "day, month or year",
            self->variables[time].name);
    return ORTHANT_OK;
}

/* Finds how a variable's numbers become times, before it has the role of one. Leaves the numbers in `edges`. */
static ort_status find_grain(finder *self, size_t variable, ort_stamp_decoding *stamps, ort_error *err) {
    const ort_grid_variable *time = &self->variables[variable];
    self->edges.size = 0;
    stamps->grain = 0;
    bool has_fractions = ort_dtype_read_as(time->dtype) == ORTHANT_FLOAT;
    if ((!has_fractions && !stamps->date_parts) ||
        (time->facts.rank > 1 && ort_cf_whole(self->grid, variable).cells > MOST_CORRECTED_CELLS))
        return ORTHANT_OK;
    ORTHANT_TRY(read_whole(self, variable, &self->edges, err));
    ort_stamps_find_grain(stamps, (const double *)self->edges.bytes, self->edges.size / sizeof(double),
                          time->dtype == ORTHANT_DTYPE_FLOAT32);
    return ORTHANT_OK;
}

static ort_status make_time(finder *self, size_t variable, const ort_stamp_decoding *stamps, ort_error *err) {
    ort_grid_variable *time = &self->variables[variable];
    time->facts.role = ORTHANT_TIME;
    time->facts.clock = stamps->clock;
    if (!stamps->date_parts && stamps->grain == 0) return ORTHANT_OK;
    json_t *attributes = self->arrays[variable]->attributes;
    self->decodings[variable].stamps = *stamps;
    ort_decoding_widen(&self->decodings[variable]);
    time->dtype = time->facts.file_dtype = ORTHANT_DTYPE_FLOAT64;
    ort_drop_storage_attributes(attributes);
    if (stamps->date_parts && json_object_set_new(attributes, "units", json_string(absolute_units)) != 0)
        return ort_no_memory(err);
    return ORTHANT_OK;
}

/* NULL, or why it cannot be decoded. */
static const char *parse_units(const char *units, const char *calendar, ort_stamp_decoding *out) {
    out->date_parts = ort_absolute_date_parts(units);
    return ort_clock_parse(out->date_parts ? absolute_units : units, calendar, &out->clock);
}

/* Bounds have the units and the calendar of their time, unless they state their own. */
static ort_status share_clock(finder *self, size_t time, const ort_stamp_decoding *of_time, const char *attribute,
                              ort_error *err) {
    int bounds = named_by(self, time, attribute);
    if (bounds < 0 || self->variables[bounds].facts.role == ORTHANT_TIME) return ORTHANT_OK;
    ort_stamp_decoding stamps;
    if (parse_units(ort_attribute_text(self->arrays[bounds]->attributes, "units"),
                    ort_calendar_name(of_time->clock.calendar), &stamps))
        stamps = *of_time;
    ORTHANT_TRY(find_grain(self, (size_t)bounds, &stamps, err));
    ORTHANT_TRY(make_time(self, (size_t)bounds, &stamps, err));
    if (self->variables[time].facts.rank != 1 || strcmp(attribute, "bounds") != 0) return ORTHANT_OK;
    ORTHANT_TRY(read_whole(self, time, &self->stamps, err));
    return warn_of_late_stamps(self, time, (size_t)bounds, err);
}

static ort_status find_missing_step(finder *self, size_t variable, const ort_stamp_decoding *stamps,
                                    const char **obstacle, ort_error *err) {
    const ort_variable_facts *facts = &self->variables[variable].facts;
    if (facts->rank != 1 || ort_cf_coordinate(self->grid, facts->dimensions[0]) != (int)variable) return ORTHANT_OK;
    if (!self->edges.size) ORTHANT_TRY(read_whole(self, variable, &self->edges, err));
    double *numbers = (double *)self->edges.bytes;
    size_t count = self->edges.size / sizeof *numbers;
    ort_stamps_decode(stamps, numbers, count);
    for (size_t i = 0; i < count; i++)
        if (isnan(ort_clock_decode(&stamps->clock, numbers[i]))) *obstacle = "a value is missing or out of range";
    return ORTHANT_OK;
}

static const char *find_obstacle(const finder *self, const json_t *attributes, ort_stamp_decoding *stamps) {
    const char *units = ort_attribute_text(attributes, "units");
    const char *obstacle = parse_units(units, ort_attribute_text(attributes, "calendar"), stamps);
    if (obstacle) return obstacle;
    if (json_object_get(attributes, "month_lengths") && !json_object_get(attributes, "calendar"))
        return "its month_lengths make a calendar of its own";
    if (json_object_get(self->file->reading->numeric, units))
        return "the dataset has it so; build that again from all the files to decode it";
    return NULL;
}

static ort_status find_time(finder *self, size_t variable, ort_error *err) {
    json_t *attributes = self->arrays[variable]->attributes, *of_gfdl = json_object_get(attributes, "calendar_type");
    if (of_gfdl && !json_object_get(attributes, "calendar") && json_object_set(attributes, "calendar", of_gfdl) != 0)
        return ort_no_memory(err);
    ort_stamp_decoding stamps = {0};
    const char *obstacle = find_obstacle(self, attributes, &stamps);
    if (!obstacle) ORTHANT_TRY(find_grain(self, variable, &stamps, err));
    if (!obstacle) ORTHANT_TRY(find_missing_step(self, variable, &stamps, &obstacle, err));
    if (obstacle) {
        ort_reading_say(self->file->reading, self->file->path, "'%s' (%s) stays numeric: %s",
                        self->variables[variable].name, ort_attribute_text(attributes, "units"), obstacle);
        return ORTHANT_OK;
    }
    ORTHANT_TRY(make_time(self, variable, &stamps, err));
    ORTHANT_TRY(share_clock(self, variable, &stamps, "bounds", err));
    return share_clock(self, variable, &stamps, "climatology", err);
}

static bool is_bounds(const finder *self, size_t variable) {
    for (size_t i = 0; i < self->grid->variable_count; i++)
        if (ort_units_name_a_time(ort_attribute_text(self->arrays[i]->attributes, "units")) &&
            (named_by(self, i, "bounds") == (int)variable || named_by(self, i, "climatology") == (int)variable))
            return true;
    return false;
}

/* How surely a dimension is the one that files follow one another along; 0 if it is not. */
static int claim_to_grow(const finder *self, int dimension) {
    const char *name = self->grid->dimensions[dimension].name;
    int coordinate = ort_cf_coordinate(self->grid, dimension), unlimited = self->file->unlimited;
    const json_t *attributes = coordinate < 0 ? NULL : self->arrays[coordinate]->attributes;
    bool is_unlimited = unlimited >= 0 && strcmp(ort_array_dimensions(self->file)[unlimited].name, name) == 0;
    bool is_time = coordinate >= 0 && self->variables[coordinate].facts.role == ORTHANT_TIME;
    bool looks_like_time = strcasecmp(name, "time") == 0 || ort_attribute_is(attributes, "axis", "T") ||
                           ort_units_name_a_time(ort_attribute_text(attributes, "units"));
    bool has_times = ort_cf_auxiliary_time(self->grid, dimension) >= 0 || ort_cf_date_texts(self->grid, dimension) >= 0;
    return 8 * is_time + 4 * looks_like_time + 2 * is_unlimited + has_times;
}

ort_status ort_cf_find_roles(const ort_array_file *file, const ort_file_array *const *arrays, ort_decoding *decodings,
                             ort_grid *grid, ort_grid_variable *variables, ort_error *err) {
    finder self = {file, arrays, decodings, grid, variables};
    ort_status status = ORTHANT_OK;
    for (size_t i = 0; i < grid->variable_count && status == ORTHANT_OK; i++) {
        if (variables[i].dtype == ORTHANT_DTYPE_STRING) continue;
        if (ort_cf_is_longitude(arrays[i]->name + strlen(arrays[i]->group), arrays[i]->attributes))
            variables[i].facts.role = ORTHANT_LONGITUDE;
        else if (ort_units_name_a_time(ort_attribute_text(arrays[i]->attributes, "units")) && !is_bounds(&self, i))
            status = find_time(&self, i, err);
    }
    grid->growing = -1;
    for (int d = 0, best = 0; d < (int)grid->dimension_count; d++) {
        int claim = claim_to_grow(&self, d);
        if (claim > best) grid->growing = d;
        best = ORTHANT_MAX(best, claim);
    }
    ort_buffer_free(&self.stamps);
    ort_buffer_free(&self.edges);
    return status;
}
