/* Undoes what import did. Several files may have gone into one variable, each with its own packing and fills, and only
 * the first one's attributes are kept: so those are tried on every value first, and given up if one would change. */
#include <math.h>
#include <netcdf.h>
#include <string.h>

#include "dataset/lossy_marks.h"
#include "formats/out/assembly.h"
#include "formats/out/attributes.h"
#include "formats/out/files.h"
#include "formats/out/ranges.h"

enum { MOST_MARKS = 16 };

typedef struct encoding {
    ort_grid *grid;
    size_t variable;
    ort_dtype from, to; /* `to` is unsigned where _Unsigned says so */
    bool packed;
    double scale, offset;
    size_t mark_count;
    uint64_t marks[MOST_MARKS]; /* the bits of the stored values that mean "missing"; the first is written */
    bool has_missing, inexact;
    ort_buffer *scratch;
    bool is_netcdf, watches_range;
    ort_value_range range; /* of the stored values */
} encoding;

static bool is_float(ort_dtype dtype) { return ort_dtype_read_as(dtype) == ORTHANT_FLOAT; }
static bool is_signed(ort_dtype dtype) { return dtype >= ORTHANT_DTYPE_INT8 && dtype <= ORTHANT_DTYPE_INT64; }
static bool is_unsigned(ort_dtype dtype) { return dtype >= ORTHANT_DTYPE_UINT8 && dtype <= ORTHANT_DTYPE_UINT64; }
static ort_dtype as_signed(ort_dtype dtype) { return is_unsigned(dtype) ? dtype - 4 : dtype; }
static ort_dtype as_unsigned(ort_dtype dtype) { return is_signed(dtype) ? dtype + 4 : dtype; }

/* Rounds `*number` to the type. False if it is out of range. */
static inline bool round_to(ort_dtype dtype, double *number, uint64_t *bits) {
    static const double ends[] = {0x1p7, 0x1p15, 0x1p31, 0x1p63, 0x1p8, 0x1p16, 0x1p32, 0x1p64};
    if (dtype == ORTHANT_DTYPE_FLOAT64) return memcpy(bits, number, sizeof *number);
    if (dtype == ORTHANT_DTYPE_FLOAT32) {
        float narrow = (float)*number;
        *number = narrow;
        return memcpy(bits, &narrow, sizeof narrow);
    }
    double end = ends[dtype - ORTHANT_DTYPE_INT8];
    *number = rint(*number);
    if (!(*number >= (is_signed(dtype) ? -end : 0) && *number < end)) return false;
    *bits = is_signed(dtype) ? (uint64_t)(int64_t)*number : (uint64_t)*number;
    return true;
}

/* A float32 variable was unpacked in float32. */
static inline double unpack(const encoding *self, double number) {
    if (self->from != ORTHANT_DTYPE_FLOAT32) return number * self->scale + self->offset;
    return (float)number * (float)self->scale + (float)self->offset;
}

static void pack(encoding *self, const void *values, size_t count, uint8_t *out, uint8_t *states) {
    size_t size = ort_dtype_size(self->to);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        double value = self->from == ORTHANT_DTYPE_FLOAT32 ? ((const float *)values)[i] : ((const double *)values)[i];
        double number = (value - self->offset) / self->scale;
        bool exact = round_to(self->to, &number, &bits) && unpack(self, number) == value;
        states[i] = isnan(value);
        self->inexact |= !exact && !states[i];
        for (size_t byte = 0; byte < size; byte++) *out++ = (uint8_t)(bits >> 8 * byte);
    }
}

/* NOLINTBEGIN(bugprone-macro-parentheses): these are types */
#define FIND_NANS(Float) \
    for (size_t i = 0; i < count; i++) states[i] = ((const Float *)values)[i] != ((const Float *)values)[i]
#define APPLY_MARKS(Bits) \
    for (size_t m = 0; m < self->mark_count; m++) { \
        Bits mark = (Bits)self->marks[m], fill = (Bits)self->marks[0], *restrict bits = values; \
        for (size_t i = 0; i < count; i++) { \
            taken |= (bits[i] == mark) & !states[i]; \
            bits[i] = states[i] ? fill : bits[i]; \
        } \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

static void apply_marks(encoding *self, void *values, size_t count, uint8_t *restrict states) {
    uint8_t taken = 0, missing = 0;
    if (!self->packed && self->from == ORTHANT_DTYPE_FLOAT32) FIND_NANS(float);
    if (!self->packed && self->from == ORTHANT_DTYPE_FLOAT64) FIND_NANS(double);
    for (size_t i = 0; i < count; i++) missing |= states[i];
    switch (ort_dtype_size(self->to)) {
    case 1: APPLY_MARKS(uint8_t) break;
    case 2: APPLY_MARKS(uint16_t) break;
    case 4: APPLY_MARKS(uint32_t) break;
    default: APPLY_MARKS(uint64_t)
    }
    self->has_missing |= missing;
    self->inexact |= taken;
}

static ort_status read_encoded(void *context, const ort_box *box, void *out, uint8_t *states, ort_error *err) {
    encoding *self = context;
    bool direct = !self->packed && ort_dtype_size(self->from) == ort_dtype_size(self->to);
    void *values = direct ? out : ort_buffer_reset(self->scratch, box->cells * ort_dtype_size(self->from));
    if (!values) return ort_no_memory(err);
    ORTHANT_TRY(self->grid->read(self->grid, self->variable, box, values, is_float(self->from) ? NULL : states, err));
    if (self->packed) pack(self, values, box->cells, out, states);
    else if (!direct)
        self->inexact |= !ort_values_convert(&(ort_values){self->from, box->cells, values}, self->to, out);
    if (self->watches_range)
        ort_range_cover(&self->range, &(ort_values){self->to, box->cells, out},
                        self->packed || !is_float(self->from) ? states : NULL);
    if (self->mark_count || !is_float(self->to)) apply_marks(self, out, box->cells, states);
    memset(states, ORTHANT_PRESENT, box->cells);
    return ORTHANT_OK;
}

static void try_out(ort_scope *scope, encoding *self, ort_buffer *room) {
    const ort_variable_facts *facts = &self->grid->variables[self->variable].facts;
    ort_box whole = ort_grid_whole(self->grid, facts), first = ort_first_tile(&whole, facts->rank, ORTHANT_TILE_CELLS);
    size_t bytes = first.cells * ort_dtype_size(self->to);
    uint8_t *out = ort_trap_memory(&scope->trap, ort_buffer_reset(room, bytes + first.cells));
    self->inexact = false;
    for (ort_box tile = first; tile.cells && !self->inexact; ort_next_slab(&whole, facts->rank, &first, &tile))
        ORTHANT_DO(scope, read_encoded(self, &tile, out, out + bytes, ort_scope_error(scope)));
}

static double number_in(const json_t *attributes, const char *key, double otherwise) {
    ort_attribute_number number;
    return ort_attribute_number_at(json_object_get(attributes, key), 0, &number) ? (double)number.value : otherwise;
}

/* Adds the values that the file's type holds. */
static void add_marks(ort_scope *scope, encoding *self, ort_dtype stored, const json_t *attribute) {
    ort_values numbers = ort_attribute_numbers(scope, attribute);
    for (size_t i = 0; i < numbers.count && self->mark_count < MOST_MARKS; i++) {
        ort_values one = {numbers.dtype, 1, (const uint8_t *)numbers.data + i * ort_dtype_size(numbers.dtype)};
        uint64_t *bits = &self->marks[self->mark_count];
        double given, held;
        (void)ort_values_convert(&one, ORTHANT_DTYPE_FLOAT64, &given);
        held = given;
        if (!is_float(one.dtype) && !is_float(stored))
            self->mark_count += ort_values_convert(&one, stored, bits) || ort_values_convert(&one, self->to, bits);
        else self->mark_count += round_to(stored, &held, bits) && (is_float(stored) || held == given);
    }
}

static uint64_t default_fill(ort_dtype dtype) {
    static const uint64_t usual[] = {
        (uint64_t)NC_FILL_BYTE, (uint64_t)NC_FILL_SHORT, (uint64_t)NC_FILL_INT, (uint64_t)NC_FILL_INT64,
        NC_FILL_UBYTE,          NC_FILL_USHORT,          NC_FILL_UINT,          NC_FILL_UINT64};
    return usual[dtype - ORTHANT_DTYPE_INT8];
}

/* NetCDF's default fill first, then the ends of the range. */
static bool choose_fill(ort_scope *scope, encoding *self, ort_buffer *room) {
    uint64_t half = (uint64_t)1 << (8 * ort_dtype_size(self->to) - 1);
    const uint64_t fills[] = {default_fill(self->to), half, half - 1, UINT64_MAX};
    self->mark_count = 1;
    for (size_t i = 0; i < ORTHANT_COUNT(fills); i++) {
        self->marks[0] = fills[i];
        try_out(scope, self, room);
        if (!self->inexact) return true;
    }
    return false;
}

/* Reads every value, where one could be changed or be outside a stated range. */
static void check_values(ort_scope *scope, encoding *self, ort_dtype stored, json_t *attributes, ort_buffer *room) {
    uint64_t first = self->marks[0];
    bool is_nan = self->to == ORTHANT_DTYPE_FLOAT32 ? isnan(*(float *)&first) : isnan(*(double *)&first);
    self->watches_range = ort_states_a_range(attributes);
    self->range = (ort_value_range){INFINITY, -INFINITY};
    if (self->packed || !is_float(self->to) || self->mark_count > is_nan || self->watches_range)
        try_out(scope, self, room);
    ort_value_range unpacked = self->range;
    if (self->packed && unpacked.low <= unpacked.high) {
        double ends[] = {unpack(self, unpacked.low), unpack(self, unpacked.high)};
        unpacked = (ort_value_range){fmin(ends[0], ends[1]), fmax(ends[0], ends[1])};
    }
    double wrap = stored == self->to ? 0 : ldexp(1, 8 * (int)ort_dtype_size(stored));
    if (self->watches_range && !self->inexact) ort_drop_false_ranges(attributes, self->range, unpacked, wrap);
    self->watches_range = false;
}

/* The same, and gives whether a good value equals NetCDF's default fill, which readers mask unless another is declared.
 * They take none for bytes. */
static bool check_undeclared(ort_scope *scope, encoding *self, ort_dtype stored, json_t *attributes, ort_buffer *room) {
    bool may_clash =
        self->is_netcdf && !is_float(stored) && ort_dtype_size(stored) > 1 && self->mark_count < MOST_MARKS;
    if (may_clash) {
        self->marks[self->mark_count++] = default_fill(stored);
        check_values(scope, self, stored, attributes, room);
        self->mark_count--;
        if (!self->inexact) return false;
    }
    check_values(scope, self, stored, attributes, room);
    return may_clash;
}

/* Completes `self` and the attributes, if every value comes through. */
static bool settle(ort_scope *scope, encoding *self, ort_dtype stored, json_t *attributes, ort_buffer *room) {
    add_marks(scope, self, stored, json_object_get(attributes, "_FillValue"));
    bool declared = self->mark_count;
    /* Readers disagree on a number that is spelled as text. */
    if (json_is_string(json_object_get(attributes, "missing_value"))) json_object_del(attributes, "missing_value");
    add_marks(scope, self, stored, json_object_get(attributes, "missing_value"));
    bool clashes = false;
    if (declared) check_values(scope, self, stored, attributes, room);
    else declared = clashes = check_undeclared(scope, self, stored, attributes, room);
    if (self->inexact) return false;
    if ((self->has_missing || clashes) && !self->mark_count && !is_float(self->to)) {
        if (!choose_fill(scope, self, room)) return false;
        /* The value of a map projection means nothing, and is usually left at the default fill. */
        declared = clashes || !json_object_get(attributes, "grid_mapping_name");
    }
    /* xarray would turn the fill into true. */
    if (self->has_missing && ort_attribute_is(attributes, "dtype", "bool")) json_object_del(attributes, "dtype");
    /* libnetcdf takes no _FillValue of another type than the variable's. */
    if (declared)
        ort_scope_set(scope, attributes, "_FillValue", ort_attribute_of_numbers(&(ort_values){stored, 1, self->marks}));
    else json_object_del(attributes, "_FillValue");
    return true;
}

static bool settle_as_imported(ort_scope *scope, encoding *self, json_t *attributes, ort_dtype *stored,
                               ort_buffer *room) {
    bool reinterpreted = ort_attribute_is(attributes, "_Unsigned", "true");
    ort_dtype file_dtype = self->grid->variables[self->variable].facts.file_dtype;
    if (file_dtype < ORTHANT_DTYPE_INT8 || file_dtype > ORTHANT_DTYPE_FLOAT64) return false;
    self->scale = number_in(attributes, "scale_factor", 1);
    self->offset = number_in(attributes, "add_offset", 0);
    self->to = reinterpreted ? as_unsigned(file_dtype) : file_dtype;
    *stored = reinterpreted ? as_signed(file_dtype) : file_dtype;
    self->packed = self->scale != 1 || self->offset != 0 || (self->from != self->to && is_float(self->from));
    if (self->packed ? !is_float(self->from) : self->from != self->to) return false;
    /* Readers would unpack it to float64, where it was float32: Zarr's attributes have no types. */
    if (self->packed && self->from == ORTHANT_DTYPE_FLOAT32 && (!self->is_netcdf || self->to == ORTHANT_DTYPE_FLOAT64))
        return false;
    return settle(scope, self, *stored, attributes, room);
}

/* In the type that the values have, or in a wider one if that leaves no value free for a fill. */
static void settle_plainly(ort_scope *scope, encoding *self, json_t *attributes, ort_buffer *room) {
    ort_dtype own = self->from <= ORTHANT_DTYPE_BOOL ? ORTHANT_DTYPE_INT8 : self->from;
    ort_drop_storage_attributes(attributes);
    if (is_float(own))
        ort_scope_set(scope, attributes, "_FillValue",
                      json_pack("{sss[s]}", "dtype", ort_dtype_name(own), "values", "nan"));
    for (int wide = 0; wide < 2; wide++) {
        *self = (encoding){self->grid,
                           self->variable,
                           self->from,
                           wide ? ORTHANT_DTYPE_INT64 : own,
                           .scratch = self->scratch,
                           .is_netcdf = self->is_netcdf};
        if (settle(scope, self, self->to, attributes, room)) break;
        if (wide)
            ort_raise(scope, ORTHANT_BAD_DATA, "variable '%s' has missing cells, and no value is free to mark them",
                      self->grid->variables[self->variable].name);
    }
    /* As xarray writes bools. */
    if (self->from == ORTHANT_DTYPE_BOOL && !self->has_missing)
        ort_scope_set(scope, attributes, "dtype", json_string("bool"));
}

/* A reader would mask a value that has moved just out of the valid range. */
static void note_error(ort_scope *scope, json_t *attributes, double error) {
    json_object_del(attributes, "valid_range");
    json_object_del(attributes, "valid_min");
    json_object_del(attributes, "valid_max");
    ort_scope_set(scope, attributes, "max_abs_error", json_real(error + ort_marked_error(attributes)));
}

ort_grid *ort_grid_encoded(ort_scope *scope, ort_grid *grid, bool is_netcdf) {
    ort_assembly *encoded = ort_assembly_make(scope, grid->attributes);
    ort_buffer *room = ort_scope_buffer(scope), *scratch = ort_scope_buffer(scope);

    for (size_t i = 0; i < grid->variable_count; i++) {
        if (grid->variables[i].dtype == ORTHANT_DTYPE_STRING) {
            ort_assembly_borrow(encoded, grid, i);
            continue;
        }
        ort_grid_variable variable = ort_assembly_adopt(encoded, grid, grid->variables[i]);
        json_t *attributes = ort_scope_parse(scope, variable.attributes);
        encoding *self = ort_scope_copy(
            scope, &(encoding){grid, i, variable.dtype, .scratch = scratch, .is_netcdf = is_netcdf}, sizeof *self);
        if (!settle_as_imported(scope, self, attributes, &variable.dtype, room)) {
            settle_plainly(scope, self, attributes, room);
            variable.dtype = self->to;
        }
        if (variable.facts.loss.error > 0) note_error(scope, attributes, variable.facts.loss.error);
        variable.attributes = ort_scope_dump(scope, attributes);
        ort_assembly_add(encoded, variable, read_encoded, self);
    }
    ort_buffer_free(room);
    return &encoded->grid;
}
