#include "write/grid_writer/layouts.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/limits.h"
#include "formats/in/cf/coordinates.h"
#include "write/grid_writer/extended.h"

enum {
    USUAL_LEAF_CELLS = 1800, /* 30 x 60 */
    LINE_LEAF_CELLS = 8192,
    STATION_STEPS = 16,
    SERIES_BITS = 4, /* 16 leaves along the growing dimension lie together */
};

static ort_status find_dimension(const ort_layout_rules *rules, size_t count, const char *option, const char *name,
                                 size_t length, size_t *out, ort_error *err) {
    for (; length && *name == ' '; length--) name++;
    while (length && name[length - 1] == ' ') length--;
    for (*out = 0; *out < count; ++*out)
        if (strlen(rules->dimensions[*out].name) == length && !memcmp(rules->dimensions[*out].name, name, length))
            return ORTHANT_OK;
    ort_buffer names = {0};
    for (size_t i = 0; i < count; i++) ort_buffer_print(&names, "%s%s", i ? ", " : "", rules->dimensions[i].name);
    ort_error_set(err, "%s names '%.*s', which is not a dimension; the grid has %s", option, (int)length, name,
                  names.size && !names.failed ? (const char *)names.bytes : "none");
    ort_buffer_free(&names);
    return ORTHANT_INVALID;
}

static ort_status parse_leaf_shape(const char *text, size_t count, ort_layout_rules *rules, ort_error *err) {
    for (const char *item = text;;) {
        size_t name_length = strcspn(item, "=,"), number;
        char *end = NULL;
        bool has_number = item[name_length] == '=' && isdigit((unsigned char)item[name_length + 1]);
        uint64_t length = has_number ? strtoull(item + name_length + 1, &end, 10) : 0;
        if (!length || (*end && *end != ','))
            return ort_fail(
                err, ORTHANT_INVALID,
                "--leaf-shape is '%s'; write DIMENSION=LENGTH,... with lengths from 1, such as time=1,lat=30,lon=60",
                text);
        ORTHANT_TRY(find_dimension(rules, count, "--leaf-shape", item, name_length, &number, err));
        if (rules->leaf_lengths[number])
            return ort_fail(err, ORTHANT_INVALID, "--leaf-shape names '%s' twice", rules->dimensions[number].name);
        rules->leaf_lengths[number] = length;
        if (!*end) return ORTHANT_OK;
        item = end + 1;
    }
}

/* Within a level the last dimension changes fastest, as in C order. */
static ort_status parse_levels(const char *text, size_t count, ort_layout_rules *rules, ort_error *err) {
    size_t level_start = 0;
    for (const char *item = text;; item++) {
        size_t length = strcspn(item, ",;"), number;
        ORTHANT_TRY(find_dimension(rules, count, "--scheme", item, length, &number, err));
        if (rules->split_count == ORTHANT_MAX_LEVELS)
            return ort_fail(err, ORTHANT_INVALID, "--scheme lists over %d halvings", ORTHANT_MAX_LEVELS);
        size_t *level = rules->splits + level_start;
        memmove(level + 1, level, (rules->split_count++ - level_start) * sizeof *level);
        *level = number;
        item += length;
        if (!*item) return ORTHANT_OK;
        if (*item == ';') level_start = rules->split_count;
    }
}

ort_status ort_layout_rules_parse(const ort_grid_options *options, const ort_dimension *dimensions, size_t count,
                                  int growing, ort_arena *arena, ort_layout_rules *out, ort_error *err) {
    *out = (ort_layout_rules){dimensions, growing, options->leaf_cells};
    if (options->leaf_cells > ORTHANT_MAX_LEAF_ROWS)
        return ort_fail(err, ORTHANT_INVALID, "--leaf-size may be at most %d cells", ORTHANT_MAX_LEAF_ROWS);
    if (options->leaf_shape) {
        if (!(out->leaf_lengths = ort_arena_zeroed(arena, count * sizeof *out->leaf_lengths)))
            return ort_no_memory(err);
        ORTHANT_TRY(parse_leaf_shape(options->leaf_shape, count, out, err));
    }
    if (!options->scheme) return ORTHANT_OK;
    out->scheme = !strcmp(options->scheme, "kd")         ? ORTHANT_KD
                  : !strcmp(options->scheme, "quadtree") ? ORTHANT_QUADTREE
                                                         : ORTHANT_LISTED_SCHEME;
    ort_status status =
        out->scheme == ORTHANT_LISTED_SCHEME ? parse_levels(options->scheme, count, out, err) : ORTHANT_OK;
    if (status == ORTHANT_OK ||
        ort_extension_find(&ort_scheme_kind, options->scheme, &out->extension, &(ort_error){0}) == ORTHANT_OK)
        return ORTHANT_OK;
    return ort_wrap(
        err, status,
        "a scheme is kd, quadtree, one that this program has registered, or levels from the leaves up such as 'time;lat,lon'");
}

/* The part that each of a variable's dimensions plays; -1 where there is none. */
typedef struct roles {
    int growing, x, y;
} roles;

static roles roles_of(const ort_layout_rules *rules, const ort_variable_facts *facts) {
    roles found = {-1, -1, -1};
    for (int d = (int)facts->rank; d--;) {
        if (facts->dimensions[d] == rules->growing && found.growing < 0) found.growing = d;
        else if (found.x < 0) found.x = d;
        else if (found.y < 0) found.y = d;
    }
    return found;
}

/* A length near `wanted` that leaves no sliver at the end of `extent`. */
static uint64_t tile_length(uint64_t extent, double wanted) {
    wanted = fmax(wanted, 1);
    if ((double)extent <= 1.4 * wanted) return ORTHANT_MAX(extent, 1);
    uint64_t best = 1;
    double least = INFINITY;
    for (uint64_t length = (uint64_t)ceil(0.7 * wanted); (double)length <= 1.4 * wanted; length++) {
        double unused = (double)((length - extent % length) % length) / (double)length;
        double fault = fabs((double)length / wanted - 1) + unused / 2;
        if (fault < least) best = length;
        least = fmin(least, fault);
    }
    return best;
}

/* The map takes what it can of the cells; then the growing dimension, and then the others from the last. Nothing
 * depends on the length of the growing dimension, so a dataset is the same however it was appended. */
static void choose_free_lengths(ort_layout *layout, roles role, double cells) {
    uint64_t *shape = layout->leaf_shape;
    const uint64_t *extent = layout->extent;
    if (role.y >= 0 && !shape[role.x] && !shape[role.y]) {
        uint64_t width = tile_length(extent[role.x], sqrt(2 * cells));
        shape[role.y] = tile_length(extent[role.y], cells / (double)width);
        if (shape[role.y] < extent[role.y]) cells /= (double)(shape[role.x] = width);
        cells /= (double)shape[role.y];
    }
    bool stations = role.y < 0 && role.growing >= 0 && !shape[role.growing];
    const int map[] = {role.x, role.y};
    for (size_t i = 0; i < ORTHANT_COUNT(map); i++)
        if (map[i] >= 0 && !shape[map[i]])
            cells /= (double)(shape[map[i]] = tile_length(extent[map[i]], stations ? cells / STATION_STEPS : cells));
    if (role.growing >= 0 && !shape[role.growing])
        cells /= (double)(shape[role.growing] = (uint64_t)fmax(cells + 0.25, 1));
    for (unsigned d = layout->dimensions; d--;)
        if (!shape[d]) cells /= (double)(shape[d] = tile_length(extent[d], floor(cells)));
}

static ort_status choose_shape(const ort_layout_rules *rules, const ort_variable_facts *facts, bool an_axis,
                               ort_layout *layout, ort_error *err) {
    roles role = roles_of(rules, facts);
    double wanted = rules->leaf_cells && !an_axis ? (double)rules->leaf_cells
                    : facts->rank == 1            ? LINE_LEAF_CELLS
                                                  : USUAL_LEAF_CELLS;
    double given = 1;
    for (unsigned d = 0; d < facts->rank; d++) {
        uint64_t length = rules->leaf_lengths && !an_axis ? rules->leaf_lengths[facts->dimensions[d]] : 0;
        if ((int)d != role.growing) length = ORTHANT_MIN(length, ORTHANT_MAX(layout->extent[d], 1));
        if ((layout->leaf_shape[d] = length)) given *= (double)length;
    }
    if (given > ORTHANT_MAX_LEAF_ROWS)
        return ort_fail(err, ORTHANT_INVALID, "--leaf-shape gives a leaf over %d cells", ORTHANT_MAX_LEAF_ROWS);
    if (facts->rank == 1 && !layout->leaf_shape[0]) layout->leaf_shape[0] = (uint64_t)wanted;
    /* Lengths are rounded, which may triple the cells. */
    choose_free_lengths(layout, role, fmin(wanted, ORTHANT_MAX_LEAF_ROWS / 4.0) / given);
    return ORTHANT_OK;
}

typedef struct splitter {
    ort_layout *layout;
    unsigned needed[ORTHANT_MAX_DIMENSIONS]; /* halvings still to be listed; the growing dimension needs none */
    bool overflowed;
} splitter;

static void split(splitter *self, int dimension) {
    if (dimension < 0 || (!self->needed[dimension] && dimension != (int)self->layout->growing)) return;
    if (self->needed[dimension]) self->needed[dimension]--;
    self->overflowed |= self->layout->split_count == ORTHANT_MAX_LEVELS;
    if (!self->overflowed) self->layout->splits[self->layout->split_count++] = (uint8_t)dimension;
}

static bool needs(const splitter *self, int dimension) { return dimension >= 0 && self->needed[dimension]; }

static void split_in_turn(splitter *self, bool growing_too) {
    for (bool more = true; more;) {
        more = false;
        for (int d = (int)self->layout->dimensions; d--;) {
            if (growing_too || needs(self, d)) split(self, d);
            more |= needs(self, d);
        }
    }
}

static ort_status choose_splits(const ort_layout_rules *rules, const ort_variable_facts *facts, ort_layout *layout,
                                ort_error *err) {
    roles role = roles_of(rules, facts);
    splitter self = {layout};
    layout->split_count = 0;
    for (unsigned d = 0; d < layout->dimensions; d++)
        if ((int)d != role.growing) self.needed[d] = ort_layout_bits_along(layout, d);
    if (rules->extension) {
        ORTHANT_TRY(ort_ask_scheme(rules->extension, rules->dimensions, facts, layout, err));
        memset(self.needed, 0, sizeof self.needed);
    }
    for (size_t i = 0; i < rules->split_count; i++)
        for (unsigned d = 0; d < facts->rank; d++)
            if (facts->dimensions[d] == rules->splits[i]) split(&self, (int)d);
    bool has_series = role.growing >= 0 || facts->rank > 2;
    for (unsigned i = 0; rules->scheme == ORTHANT_USUAL_SCHEME && has_series && i < SERIES_BITS; i++)
        split(&self, (int)layout->growing);
    while (rules->scheme != ORTHANT_KD && (needs(&self, role.x) || needs(&self, role.y))) {
        if (needs(&self, role.x)) split(&self, role.x);
        if (needs(&self, role.y)) split(&self, role.y);
    }
    split_in_turn(&self, rules->scheme == ORTHANT_KD);
    while (layout->split_count && layout->splits[layout->split_count - 1] == layout->growing) layout->split_count--;
    if (!self.overflowed && ort_layout_levels(layout) <= ORTHANT_MAX_LEVELS) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "its tree would have over %d levels; use larger leaves or a shorter --scheme",
                    ORTHANT_MAX_LEVELS);
}

ort_status ort_layout_choose(const ort_layout_rules *rules, const ort_variable_facts *facts, bool an_axis,
                             ort_layout *out, ort_error *err) {
    *out = (ort_layout){.dimensions = 1, .extent = {1}, .leaf_shape = {1}};
    if (!facts->rank) return ORTHANT_OK;
    out->dimensions = facts->rank;
    out->growing = (unsigned)ORTHANT_MAX(roles_of(rules, facts).growing, 0);
    for (unsigned d = 0; d < facts->rank; d++) out->extent[d] = rules->dimensions[facts->dimensions[d]].length;
    ORTHANT_TRY(choose_shape(rules, facts, an_axis, out, err));
    return choose_splits(rules, facts, out, err);
}

ort_status ort_layout_confirm(const ort_layout_rules *rules, const ort_variable_facts *facts, const ort_layout *stored,
                              ort_error *err) {
    ort_layout asked = *stored;
    if (facts->rank && (rules->leaf_cells || rules->leaf_lengths))
        ORTHANT_TRY(choose_shape(rules, facts, false, &asked, err));
    if (memcmp(asked.leaf_shape, stored->leaf_shape, sizeof asked.leaf_shape) != 0)
        return ort_fail(err, ORTHANT_INVALID,
                        "the dataset has leaves of another shape, which only 'orthant reorganize' can change");
    if (facts->rank && rules->scheme != ORTHANT_USUAL_SCHEME) ORTHANT_TRY(choose_splits(rules, facts, &asked, err));
    if (asked.split_count != stored->split_count || memcmp(asked.splits, stored->splits, asked.split_count) != 0)
        return ort_fail(err, ORTHANT_INVALID,
                        "the dataset has another scheme, which only 'orthant reorganize' can change");
    return ORTHANT_OK;
}

void ort_layout_spell(const ort_dimension *dimensions, const ort_variable_facts *facts, const ort_layout *layout,
                      ort_buffer *leaf_shape, ort_buffer *scheme) {
    leaf_shape->size = scheme->size = 0;
    for (unsigned d = 0; d < facts->rank; d++)
        if (ort_cf_axis_of(facts, facts->dimensions[d]) == (int)d)
            ort_buffer_print(leaf_shape, "%s%s=%" PRIu64, d ? "," : "", dimensions[facts->dimensions[d]].name,
                             layout->leaf_shape[d]);
    for (unsigned i = 0; i < ORTHANT_MAX(layout->split_count, 1); i++)
        ort_buffer_print(
            scheme, "%s%s", i ? ";" : "",
            dimensions[facts->dimensions[i < layout->split_count ? layout->splits[i] : layout->growing]].name);
}
