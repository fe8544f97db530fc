/* Empirical orthogonal functions: the box as a sum of terms, each a series along its first axis times a pattern over
 * the others. A complex mode, of the analytic signal, is two such terms, and can hold a travelling wave. Only the
 * encoder needs LAPACK. */
#include <string.h>

#include "base/library.h"
#include "codec/lossy/work.h"

enum {
    MOST_TERMS = 64,
    LONGEST_SERIES = 4096, /* the work grows with the square of the length; a longer box gets no terms */
};

/* Fortran passes the lengths of its two strings last. */
static struct {
    void (*dgesvd_)(const char *, const char *, const int *, const int *, double *, const int *, double *, double *,
                    const int *, double *, const int *, double *, const int *, int *, size_t, size_t);
    void (*zgesvd_)(const char *, const char *, const int *, const int *, double *, const int *, double *, double *,
                    const int *, double *, const int *, double *, const int *, double *, int *, size_t, size_t);
} lapack;

static ort_status load_lapack(ort_error *err) {
    static const char *const names[] = {"dgesvd_", "zgesvd_", NULL};
    static ort_library library = {"liblapack.so.3", "making EOFs needs LAPACK", names, &lapack};
    return ort_library_load(&library, err);
}

typedef struct matrix {
    size_t steps, points, modes;
    ort_planes pattern;
} matrix;

static matrix matrix_of(ort_planes shape) {
    size_t steps = shape.planes > 1 ? shape.planes : shape.rows, points = ort_planes_cells(shape) / steps;
    return (matrix){steps,
                    points,
                    steps > LONGEST_SERIES ? 0 : ORTHANT_MIN(steps, points),
                    {1, points / shape.columns, shape.columns}};
}

/* The imaginary parts are the Hilbert transform of each point's series, taken as periodic. */
static void make_analytic(const double *cells, matrix m, double *out) {
    for (size_t i = 0; i < m.steps * m.points; i++) out[2 * i] = cells[i], out[2 * i + 1] = 0;
    for (size_t lag = 1; lag < m.steps; lag++) {
        double angle = M_PI * (double)lag / (double)m.steps, sign = lag % 2 ? -1 : 1;
        double weight = (m.steps % 2 ? cos(angle) - sign : cos(angle) * (1 - sign)) / sin(angle) / (double)m.steps;
        for (size_t step = 0; weight != 0 && step < m.steps; step++) {
            const double *earlier = cells + (step + m.steps - lag) % m.steps * m.points;
            for (size_t i = 0; i < m.points; i++) out[2 * (step * m.points + i) + 1] += weight * earlier[i];
        }
    }
}

/* The decomposition. Each number is one double if real, or two (`parts`) if complex. */
typedef struct modes {
    double *sizes, *patterns, *series; /* a mode's pattern lies together, and its series does not */
} modes;

static modes modes_in(double *memory, matrix m, size_t parts) {
    return (modes){memory, memory + m.modes, memory + m.modes + parts * m.modes * m.points};
}

/* To Fortran the cells are a matrix with a column for each step. */
static ort_status decompose(const ort_transforming *job, matrix m, size_t parts) {
    int points = (int)m.points, steps = (int)m.steps, count = (int)m.modes, failed = 0;
    int room = 64 * count + ORTHANT_MAX(points, steps);
    double *memory =
        ort_lossy_room(job->codec, ORTHANT_LOSSY_MODES, m.modes * (1 + parts * (m.points + m.steps)), sizeof *memory);
    double *cells = ort_lossy_room(job->codec, ORTHANT_LOSSY_FLOATS, parts * m.points * m.steps, sizeof *cells);
    double *work = ort_lossy_room(job->codec, ORTHANT_LOSSY_SPARE, parts * (size_t)room + 5 * m.modes, sizeof *work);
    if (!memory || !cells || !work) return ORTHANT_NO_MEMORY;
    modes out = modes_in(memory, m, parts);
    if (parts == 1) {
        memcpy(cells, job->cells, m.points * m.steps * sizeof *cells);
        lapack.dgesvd_("S", "S", &points, &steps, cells, &points, out.sizes, out.patterns, &points, out.series, &count,
                       work, &room, &failed, 1, 1);
    } else {
        make_analytic(job->cells, m, cells);
        lapack.zgesvd_("S", "S", &points, &steps, cells, &points, out.sizes, out.patterns, &points, out.series, &count,
                       work, &room, work + 2 * (size_t)room, &failed, 1, 1);
    }
    if (failed) memset(out.sizes, 0, m.modes * sizeof *out.sizes); /* it did not converge: corrections do it all */
    return ORTHANT_OK;
}

static void write_vector(const ort_transforming *job, const double *vector, size_t stride, double size,
                         ort_planes shape, int32_t *ints, ort_buffer *out) {
    for (size_t i = 0; i < ort_planes_cells(shape); i++)
        ints[i] = ort_nearest_int(vector[i * stride] * size / ORTHANT_COEFFICIENT_STEP);
    ort_predicted_encode(job->codec, ints, shape, NULL, out);
}

/* Each attempt takes twice the modes. Both vectors of a term carry its size, so that one step suits them all. */
static ort_status encode(ort_transforming *job, size_t parts, ort_buffer *out) {
    matrix m = matrix_of(job->shape);
    if (!job->attempt && m.modes) ORTHANT_TRY(decompose(job, m, parts));
    int32_t *ints = ort_lossy_room(job->codec, ORTHANT_LOSSY_INTS, ORTHANT_MAX(m.points, m.steps), sizeof *ints);
    if (!ints) return ORTHANT_NO_MEMORY;
    modes found = m.modes ? modes_in((double *)job->codec->lossy[ORTHANT_LOSSY_MODES].bytes, m, parts) : (modes){0};
    size_t useful = 0;
    while (useful < ORTHANT_MIN(m.modes, MOST_TERMS / parts) && found.sizes[useful] > 1) useful++;
    size_t taken = ORTHANT_MIN((size_t)1 << job->attempt, useful);
    job->has_more = taken < useful;
    ort_buffer_add_byte(out, (unsigned)(taken * parts));
    for (size_t mode = 0; mode < taken; mode++)
        for (size_t part = 0; part < parts; part++) {
            double size = found.sizes[mode];
            float gain = (float)((part ? -1 : 1) * ORTHANT_COEFFICIENT_STEP * ORTHANT_COEFFICIENT_STEP / size);
            ort_buffer_add(out, &gain, sizeof gain);
            write_vector(job, found.series + mode * parts + part, m.modes * parts, size, (ort_planes){1, 1, m.steps},
                         ints, out);
            write_vector(job, found.patterns + mode * m.points * parts + part, parts, size, m.pattern, ints, out);
        }
    return ORTHANT_OK;
}

static ort_status decode(const ort_transforming *job, ort_cursor *in, double *base) {
    matrix m = matrix_of(job->shape);
    unsigned terms = ort_cursor_byte(in);
    if (terms > MOST_TERMS) return ORTHANT_CORRUPT;
    int32_t *series = ort_lossy_room(job->codec, ORTHANT_LOSSY_INTS, m.steps + m.points, sizeof *series);
    if (!series) return ORTHANT_NO_MEMORY;
    int32_t *pattern = series + m.steps;
    memset(base, 0, m.steps * m.points * sizeof *base);
    for (float gain; terms--;) {
        const uint8_t *bytes = ort_cursor_take(in, sizeof gain);
        if (!bytes) return ORTHANT_CORRUPT;
        memcpy(&gain, bytes, sizeof gain);
        ORTHANT_TRY(ort_predicted_decode(job->codec, in, (ort_planes){1, 1, m.steps}, NULL, series));
        ORTHANT_TRY(ort_predicted_decode(job->codec, in, m.pattern, NULL, pattern));
        for (size_t step = 0; step < m.steps; step++) {
            double factor = (double)gain * series[step];
            for (size_t i = 0; i < m.points; i++) base[step * m.points + i] += factor * pattern[i];
        }
    }
    return ORTHANT_OK;
}

static ort_status encode_real(ort_transforming *job, ort_buffer *out) { return encode(job, 1, out); }
static ort_status encode_complex(ort_transforming *job, ort_buffer *out) { return encode(job, 2, out); }

const ort_transform_codec ort_eof_codec = {encode_real, decode, load_lapack},
                          ort_complex_eof_codec = {encode_complex, decode, load_lapack};
