/* Each int is predicted from those before it in its plane, perhaps after the plane before is taken off. All the
 * arithmetic wraps. */
#include <string.h>

#include "codec/lossy/work.h"

/* DAMPED passes on less of the rounding noise than PLANAR does. */
enum { NONE, LEFT, PLANAR, DAMPED, SPATIAL = 3, AGAINST_PLANE_BEFORE = 4, MODES = 8, SAMPLED_ROWS = 8 };

/* Of a cell that has all three neighbours. */
static inline uint32_t predict(unsigned spatial, uint32_t left, uint32_t above, uint32_t corner) {
    return spatial == NONE     ? 0
           : spatial == LEFT   ? left
           : spatial == PLANAR ? left + above - corner
                               : (uint32_t)((int32_t)(3 * (left + above) - 2 * corner + 2) >> 2);
}

/* Of any cell of a row; `above` is NULL in the first. */
static inline uint32_t predict_at(unsigned spatial, const uint32_t *row, const uint32_t *above, size_t x) {
    if (x && above) return predict(spatial, row[x - 1], above[x], above[x - 1]);
    return spatial == NONE ? 0 : x ? row[x - 1] : above ? above[0] : 0;
}

/* Picks the cheapest predictor on a sample of rows, estimating cost as the bits of the residuals. */
static unsigned choose_mode(const uint32_t *ints, ort_planes shape, const uint8_t *holes) {
    size_t width = shape.columns, area = shape.rows * width, lines = shape.planes * shape.rows, costs[MODES] = {0};
    unsigned modes = shape.planes > 1 ? MODES : AGAINST_PLANE_BEFORE, best = NONE;
    for (size_t k = 0, samples = ORTHANT_MIN(lines, ORTHANT_MAX(lines / 8, (size_t)SAMPLED_ROWS)); k < samples; k++) {
        size_t line = (2 * k + 1) * lines / (2 * samples), up = line % shape.rows ? width : 1;
        for (size_t i = line * width + 1; i < (line + 1) * width; i++) {
            size_t corner = up == 1 ? 1 : up + 1;
            if (holes && (holes[i] | holes[i - 1] | holes[i - up] | holes[i - corner])) continue;
            uint32_t near[] = {ints[i], ints[i - 1], ints[i - up], ints[i - corner]};
#pragma GCC unroll 8
            for (unsigned mode = 0; mode < MODES; mode++) {
                if (mode == modes) break;
                if (mode == AGAINST_PLANE_BEFORE && i >= area) {
                    near[0] -= ints[i - area], near[1] -= ints[i - area - 1];
                    near[2] -= ints[i - area - up], near[3] -= ints[i - area - corner];
                }
                uint32_t residual = near[0] - predict(mode & SPATIAL, near[1], near[2], near[3]);
                costs[mode] += ort_bits_for(2 * (uint64_t)ORTHANT_MIN(residual, -residual) + 1);
            }
        }
    }
    for (unsigned mode = 1; mode < modes; mode++)
        if (costs[mode] < costs[best]) best = mode;
    return costs[best] ? best : LEFT;
}

/* A hole takes the value that is predicted for it. Gives how many residuals there are. */
static inline __attribute__((always_inline)) size_t subtract_plane(unsigned spatial, uint32_t *plane, ort_planes shape,
                                                                   const uint8_t *holes, uint32_t *residuals) {
    size_t count = 0;
    for (size_t y = 0; y < shape.rows; y++) {
        uint32_t *row = plane + y * shape.columns, *above = y ? row - shape.columns : NULL;
        for (size_t x = 0; x < shape.columns; x++) {
            uint32_t predicted = predict_at(spatial, row, above, x);
            if (holes && holes[y * shape.columns + x]) row[x] = predicted;
            else residuals[count++] = row[x] - predicted;
        }
    }
    return count;
}

static inline __attribute__((always_inline)) void restore_plane(unsigned spatial, uint32_t *plane, ort_planes shape) {
    for (size_t x = 1; x < shape.columns; x++) plane[x] += plane[x - 1];
    size_t y = 1;
    /* Each cell waits for the one to its left, so two rows go side by side. */
    for (; y + 1 < shape.rows; y += 2) {
        uint32_t *restrict upper = plane + y * shape.columns, *restrict lower = upper + shape.columns;
        const uint32_t *restrict above = upper - shape.columns;
        uint32_t upper_left = upper[0] += above[0], lower_left = lower[0] += upper_left;
        for (size_t x = 1; x < shape.columns; x++) {
            uint32_t here = upper[x] += predict(spatial, upper_left, above[x], above[x - 1]);
            lower_left = lower[x] += predict(spatial, lower_left, here, upper_left);
            upper_left = here;
        }
    }
    if (y < shape.rows) {
        uint32_t *restrict row = plane + y * shape.columns;
        const uint32_t *restrict above = row - shape.columns;
        uint32_t left = row[0] += above[0];
        for (size_t x = 1; x < shape.columns; x++)
            row[x] = left = row[x] + predict(spatial, left, above[x], above[x - 1]);
    }
}

void ort_predicted_encode(ort_codec *codec, int32_t *ints, ort_planes shape, const uint8_t *holes, ort_buffer *out) {
    size_t area = shape.rows * shape.columns, count = 0;
    uint32_t *residuals = ort_lossy_room(codec, ORTHANT_LOSSY_RESIDUALS, ort_planes_cells(shape), sizeof *residuals);
    uint32_t *change = ort_lossy_room(codec, ORTHANT_LOSSY_PLANE, area, sizeof *change);
    if (!residuals || !change) {
        out->failed = true;
        return;
    }
    unsigned mode = choose_mode((const uint32_t *)ints, shape, holes), spatial = mode & SPATIAL;
    for (size_t p = 0; p < shape.planes; p++) {
        uint32_t *plane = (uint32_t *)ints + p * area, *before = p && mode & AGAINST_PLANE_BEFORE ? plane - area : NULL;
        const uint8_t *own_holes = holes ? holes + p * area : NULL;
        for (size_t i = 0; before && i < area; i++) change[i] = plane[i] - before[i];
        uint32_t *coded = before ? change : plane, *next = residuals + count;
        count += spatial == PLANAR   ? subtract_plane(PLANAR, coded, shape, own_holes, next)
                 : spatial == DAMPED ? subtract_plane(DAMPED, coded, shape, own_holes, next)
                                     : subtract_plane(spatial, coded, shape, own_holes, next);
        for (size_t i = 0; before && holes && i < area; i++) plane[i] = change[i] + before[i];
    }
    ort_buffer_add_byte(out, mode);
    ort_entropy_encode(codec, (const int32_t *)residuals, count, out);
}

ort_status ort_predicted_decode(ort_codec *codec, ort_cursor *in, ort_planes shape, const uint8_t *holes,
                                int32_t *out) {
    size_t area = shape.rows * shape.columns, cells = ort_planes_cells(shape), count = cells;
    unsigned mode = ort_cursor_byte(in), spatial = mode & SPATIAL;
    if (mode >= MODES) return ORTHANT_CORRUPT;
    for (size_t i = 0; holes && i < cells; i++) count -= holes[i];
    ORTHANT_TRY(ort_entropy_decode(codec, in, count, out));
    for (size_t i = cells; i-- > count;) out[i] = holes[i] ? 0 : out[--count];
    for (size_t p = 0; p < shape.planes; p++) {
        uint32_t *plane = (uint32_t *)out + p * area;
        if (spatial == LEFT) restore_plane(LEFT, plane, shape);
        if (spatial == PLANAR) restore_plane(PLANAR, plane, shape);
        if (spatial == DAMPED) restore_plane(DAMPED, plane, shape);
        for (size_t i = 0; p && mode & AGAINST_PLANE_BEFORE && i < area; i++) plane[i] += (plane - area)[i];
    }
    return ORTHANT_OK;
}
