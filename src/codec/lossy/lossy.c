#include "codec/lossy/lossy.h"

#include <string.h>

#include "codec/lossy/work.h"
#include "codec/mapping.h"

/* These numbers are part of the format. */
enum { QUANTISE, DCT, WAVELET, EOFS, COMPLEX_EOFS, REGISTERED, HAS_EXCEPTIONS = 0x80 };

static const char *const names[REGISTERED] = {"quantise", "dct", "wavelet", "eof", "complex-eof"};
static const ort_transform_codec *const transforms[] = {NULL,           &ort_dct_codec,         &ort_wavelet_codec,
                                                        &ort_eof_codec, &ort_complex_eof_codec, &ort_registered_codec};

static unsigned number_of(const char *name) {
    unsigned number = 0;
    while (number < REGISTERED && strcmp(names[number], name) != 0) number++;
    return number;
}

ort_status ort_transform_check(const char *name, ort_error *err) {
    unsigned number = number_of(name);
    if (number == REGISTERED) return ort_extension_find(&ort_transform_kind, name, &(const ort_extension *){NULL}, err);
    return number && transforms[number]->prepare ? transforms[number]->prepare(err) : ORTHANT_OK;
}

static ort_word_kind kind_of(ort_dtype dtype) { return (ort_word_kind){8 * (unsigned)ort_dtype_size(dtype), true}; }

static inline double value_at(const ort_transforming *job, int32_t key, double base) {
    return (job->centre + key + base) * job->step;
}

/* ---- Decoding */

static ort_status read_head(ort_cursor *in, size_t count, ort_transforming *job) {
    size_t rows = ort_cursor_varint(in), columns = ort_cursor_varint(in);
    const uint8_t *step = ort_cursor_take(in, sizeof(uint32_t));
    uint64_t centre = ort_cursor_varint(in);
    if (in->failed || !rows || !columns || rows > count || columns > count || count % (rows * columns))
        return ORTHANT_CORRUPT;
    job->shape = (ort_planes){count / (rows * columns), rows, columns};
    memcpy((uint8_t *)&job->step + sizeof(uint32_t), step, sizeof(uint32_t));
    job->centre = (double)(int64_t)(centre >> 1 ^ -(centre & 1));
    return job->step > 0 && isfinite(job->step) ? ORTHANT_OK : ORTHANT_CORRUPT;
}

static ort_status read_exceptions(ort_codec *codec, ort_cursor *in, size_t count, ort_dtype dtype, uint8_t **holes) {
    if (!(*holes = ort_lossy_room(codec, ORTHANT_LOSSY_HOLES, count, 1))) return ORTHANT_NO_MEMORY;
    size_t exceptions = 0;
    for (size_t at = 0; at < count;) {
        size_t others = ort_cursor_varint(in), run = ort_cursor_varint(in);
        if (in->failed || others > count - at || run > count - at - others) return ORTHANT_CORRUPT;
        memset(*holes + at, 0, others);
        memset(*holes + at + others, 1, run);
        at += others + run;
        exceptions += run;
    }
    void *words = ort_lossy_room(codec, ORTHANT_LOSSY_EXCEPTIONS, exceptions, ort_dtype_size(dtype));
    return words ? ort_field_decode(codec, in, exceptions, kind_of(dtype), words, NULL) : ORTHANT_NO_MEMORY;
}

static void place_values(ort_transforming job, const int32_t *restrict keys, const double *restrict base,
                         ort_dtype dtype, void *restrict out) {
    size_t count = ort_planes_cells(job.shape);
    if (!base)
        job.codec->kernels->field.evaluate(count, kind_of(dtype).bits, (const uint32_t *)keys,
                                           &(ort_value_lattice){ORTHANT_SCALED, job.step, -0.0, job.centre}, out);
    else if (dtype == ORTHANT_DTYPE_FLOAT64)
        for (size_t i = 0; i < count; i++) ((double *)out)[i] = value_at(&job, keys[i], base[i]);
    else
        for (size_t i = 0; i < count; i++) ((float *)out)[i] = (float)value_at(&job, keys[i], base[i]);
}

static inline void copy_word(void *to, size_t to_index, const void *from, size_t from_index, ort_dtype dtype) {
    if (dtype == ORTHANT_DTYPE_FLOAT32) ((uint32_t *)to)[to_index] = ((const uint32_t *)from)[from_index];
    else ((uint64_t *)to)[to_index] = ((const uint64_t *)from)[from_index];
}

ort_status ort_lossy_decode(ort_codec *codec, ort_cursor *in, size_t count, ort_dtype dtype, void *out) {
    unsigned form = ort_cursor_byte(in), number = form & ~HAS_EXCEPTIONS;
    ort_error unheard;
    ort_transforming job = {codec, codec->complaint ? codec->complaint : &unheard};
    if (number > REGISTERED) return ORTHANT_CORRUPT;
    ORTHANT_TRY(read_head(in, count, &job));
    int32_t *keys = ort_lossy_room(codec, ORTHANT_LOSSY_KEYS, count, sizeof *keys);
    double *base = number ? ort_lossy_room(codec, ORTHANT_LOSSY_BASE, count, sizeof *base) : NULL;
    uint8_t *holes = NULL;
    if (!keys || (number && !base)) return ORTHANT_NO_MEMORY;
    if (number) ORTHANT_TRY(transforms[number]->decode(&job, in, base));
    if (form & HAS_EXCEPTIONS) ORTHANT_TRY(read_exceptions(codec, in, count, dtype, &holes));
    ORTHANT_TRY(ort_predicted_decode(codec, in, job.shape, holes, keys));
    place_values(job, keys, base, dtype, out);
    for (size_t i = 0, next = 0; holes && i < count; i++)
        if (holes[i]) copy_word(out, i, codec->lossy[ORTHANT_LOSSY_EXCEPTIONS].bytes, next++, dtype);
    return ORTHANT_OK;
}

/* ---- Encoding */

typedef struct encoding {
    ort_transforming job;
    const ort_values *values;
    unsigned number;
    double *cells, *base;
    int32_t *keys;
    uint8_t *holes;
} encoding;

static ort_floats floats_of(const ort_values *values) {
    return (ort_floats){values->data, values->dtype == ORTHANT_DTYPE_FLOAT32};
}

static ort_planes planes_of(const ort_rounding *rounding) {
    ort_planes shape = {1, 1, 1};
    for (size_t d = 0; d < rounding->rank; d++)
        if (rounding->shape[d] > 1) shape = (ort_planes){shape.planes * shape.rows, shape.columns, rounding->shape[d]};
    return shape;
}

/* A little under twice the allowance, so that the rounding of a value halfway between two points does no harm. */
static double step_for(double allowance) {
    ort_scalar step = {.f = fmin(allowance, 0x1p1000) * (2 - 0x1p-8)};
    step.i &= ~(int64_t)UINT32_MAX;
    return step.f;
}

/* The median of a few values, since some may be huge. */
static double find_centre(ort_floats x, size_t count, double step) {
    enum { SAMPLES = 9 };
    double sorted[SAMPLES];
    size_t found = 0;
    for (size_t sample = 0; sample < SAMPLES; sample++)
        for (size_t i = sample * count / SAMPLES, at; i < (sample + 1) * count / SAMPLES; i++) {
            double cell = ort_float_at(x, i) / step;
            if (!(fabs(cell) < 0x1p50)) continue;
            for (at = found++; at && sorted[at - 1] > cell; at--) sorted[at] = sorted[at - 1];
            sorted[at] = cell;
            break;
        }
    return found ? rint(sorted[found / 2]) + 0.0 : 0;
}

static void find_cells(encoding *self) {
    ort_floats x = floats_of(self->values);
    double scale = 1 / self->job.step, centre = self->job.centre, last = 0;
    for (size_t i = 0; i < self->values->count; i++) {
        double cell = ort_float_at(x, i) * scale - centre;
        self->cells[i] = last = fabs(cell) < 0x1p28 ? cell : last;
    }
}

/* Gives how many cells must be stored as they are. */
static size_t find_keys(const encoding *self) {
    const ort_transforming job = self->job;
    const uint8_t *kept = job.rounding->kept;
    ort_floats x = floats_of(self->values);
    double allowance = job.rounding->allowance, uncertainty = job.rounding->keeps_lattice ? 0x1p-22 : 0;
    size_t exceptions = 0;
    for (size_t i = 0; i < self->values->count; i++) {
        double base = self->number ? self->base[i] : -0.0, original = ort_float_at(x, i);
        int32_t key = self->keys[i] = ort_nearest_int(self->cells[i] - base);
        double value = x.narrow ? (float)value_at(&job, key, base) : value_at(&job, key, base);
        bool must_stay = (kept && kept[i]) || fabs(value - original) < uncertainty * fabs(original);
        exceptions += self->holes[i] = must_stay ? value != original : !(fabs(value - original) < allowance);
    }
    return exceptions;
}

static void write_exceptions(const encoding *self, size_t exceptions, ort_buffer *out) {
    const ort_values *values = self->values;
    void *words = ort_lossy_room(self->job.codec, ORTHANT_LOSSY_EXCEPTIONS, exceptions, ort_dtype_size(values->dtype));
    out->failed |= !words;
    for (size_t at = 0, next = 0; words && at < values->count;)
        for (uint8_t of_holes = 0; of_holes < 2; of_holes++) {
            size_t start = at;
            for (; at < values->count && self->holes[at] == of_holes; at++)
                if (of_holes) copy_word(words, next++, values->data, at, values->dtype);
            ort_buffer_add_varint(out, at - start);
        }
    if (words)
        ort_field_encode(self->job.codec, &(ort_field_words){kind_of(values->dtype), exceptions, words}, NULL, out);
}

/* The base is decoded from the very bytes that a reader will have. */
static ort_status write_attempt(encoding *self, ort_buffer *out) {
    ort_transforming *job = &self->job;
    int64_t centre = (int64_t)job->centre;
    ort_chunk_start_lossy(self->values, out);
    size_t form = out->size;
    ort_buffer_add_byte(out, self->number);
    ort_buffer_add_varint(out, job->shape.rows);
    ort_buffer_add_varint(out, job->shape.columns);
    ort_buffer_add(out, (const uint8_t *)&job->step + sizeof(uint32_t), sizeof(uint32_t));
    ort_buffer_add_varint(out, (uint64_t)centre << 1 ^ (uint64_t)(centre >> 63));
    size_t start = out->size;
    if (self->number) ORTHANT_TRY(transforms[self->number]->encode(job, out));
    if (out->failed) return ORTHANT_NO_MEMORY;
    if (self->number)
        ORTHANT_TRY(
            transforms[self->number]->decode(job, &(ort_cursor){out->bytes + start, out->size - start}, self->base));
    size_t exceptions = find_keys(self);
    if (exceptions) {
        out->bytes[form] |= HAS_EXCEPTIONS;
        write_exceptions(self, exceptions, out);
    }
    ort_predicted_encode(job->codec, self->keys, job->shape, exceptions ? self->holes : NULL, out);
    return out->failed ? ORTHANT_NO_MEMORY : ORTHANT_OK;
}

static ort_status encode(ort_codec *codec, const ort_values *values, const ort_rounding *rounding, ort_buffer *out) {
    size_t count = values->count, start = out->size;
    double step = step_for(rounding->allowance);
    /* Cells that were rounded before need QUANTISE, the only transform that leaves them unchanged. */
    encoding self = {
        {codec, codec->complaint, planes_of(rounding), step, find_centre(floats_of(values), count, step), rounding},
        values,
        rounding->kept ? QUANTISE : number_of(rounding->transform),
        ort_lossy_room(codec, ORTHANT_LOSSY_CELLS, count, sizeof(double)),
        ort_lossy_room(codec, ORTHANT_LOSSY_BASE, count, sizeof(double)),
        ort_lossy_room(codec, ORTHANT_LOSSY_KEYS, count, sizeof(int32_t)),
        ort_lossy_room(codec, ORTHANT_LOSSY_HOLES, count, 1)};
    if (!self.cells || !self.base || !self.keys || !self.holes) return ORTHANT_NO_MEMORY;
    find_cells(&self);
    self.job.cells = self.cells;
    ORTHANT_TRY(write_attempt(&self, out));
    for (size_t before = SIZE_MAX; self.job.has_more && out->size < before;) {
        before = out->size;
        self.job.attempt++;
        ORTHANT_TRY(write_attempt(&self, out));
        ort_keep_shorter(out, start, before);
    }
    return ORTHANT_OK;
}

/* Rounded up where the subtraction is not exact. */
static double distance(double a, double b) {
    double larger = fabs(a) < fabs(b) ? b : a, smaller = fabs(a) < fabs(b) ? a : b, difference = larger - smaller;
    return larger - difference == smaller ? fabs(difference) : nextafter(fabs(difference), INFINITY);
}

/* Returns the largest difference between original and stored values, or infinity if only one of a pair is NaN. */
static double furthest(ort_floats originals, ort_floats stored, size_t count) {
    double error = 0;
    for (size_t i = 0; i < count; i++) {
        double a = ort_float_at(originals, i), b = ort_float_at(stored, i);
        if (fabs(a - b) < error || a == b) continue;
        if (isnan(a) != isnan(b)) return INFINITY;
        if (!isnan(a)) error = fmax(error, distance(a, b));
    }
    return error;
}

ort_status ort_chunk_encode_rounded(ort_codec *codec, const ort_values *values, const ort_cell_hints *hints,
                                    const ort_rounding *rounding, ort_buffer *out, ort_chunk *stored, double *error,
                                    ort_error *err) {
    size_t start = out->size;
    ORTHANT_TRY(ort_chunk_encode_cells(codec, values, hints, out, err));
    size_t rival = out->size;
    codec->complaint = err;
    ort_status status = ORTHANT_OK;
    if (step_for(rounding->allowance) > 0x1p-1000) {
        status = encode(codec, values, rounding, out);
        ort_keep_shorter(out, start, rival);
    }
    if (status == ORTHANT_OK)
        status = ort_chunk_decode(codec, (ort_cursor){out->bytes + start, out->size - start}, NULL, stored);
    codec->complaint = NULL;
    if (status == ORTHANT_NO_MEMORY) return ort_no_memory(err);
    if (status != ORTHANT_OK && status != ORTHANT_CORRUPT) return status;
    if (status == ORTHANT_OK) *error = furthest(floats_of(values), floats_of(&stored->values), values->count);
    if (status == ORTHANT_OK && *error <= rounding->allowance) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_BAD_DATA, "the transform '%s' does not give back what it was given",
                    rounding->transform);
}
