/* A transform of the program's own. It is not trusted: a chunk has a checksum of what the inverse gave, so one that has
 * changed since is found out. */
#include <string.h>

#include "codec/lossy/work.h"
#include "tree/layout.h"

const ort_extension_kind ort_transform_kind = {"transform", "quantise, dct, wavelet, eof, complex-eof",
                                               sizeof(ort_transform)};

typedef struct call {
    const ort_extension *extension;
    size_t rank;
    uint64_t shape[ORTHANT_MAX_DIMENSIONS];
} call;

/* Runs the inverse transform, and rounds its output so that last-bit differences between machines rarely matter. */
static ort_status invert(const ort_transforming *job, const call *own, const int32_t *ints, double *base,
                         uint64_t *checksum) {
    enum { PARTS_OF_A_STEP = 16 };
    size_t count = ort_planes_cells(job->shape);
    double *coefficients = ort_lossy_room(job->codec, ORTHANT_LOSSY_FLOATS, count, sizeof *coefficients);
    if (!coefficients) return ORTHANT_NO_MEMORY;
    for (size_t i = 0; i < count; i++) coefficients[i] = ints[i] * (ORTHANT_COEFFICIENT_STEP * job->step);
    memset(base, 0, count * sizeof *base);
    ORTHANT_TRY(ORTHANT_EXTENSION_CALL(own->extension, ort_transform, inverse, job->complaint, own->rank, own->shape,
                                       coefficients, base));
    for (size_t i = 0; i < count; i++)
        base[i] = (double)ort_nearest_int((base[i] / job->step - job->centre) * PARTS_OF_A_STEP) / PARTS_OF_A_STEP;
    *checksum = job->codec->kernels->checksum(base, count * sizeof *base);
    return ORTHANT_OK;
}

static ort_status encode(ort_transforming *job, ort_buffer *out) {
    size_t count = ort_planes_cells(job->shape);
    call own = {.rank = job->rounding->rank};
    memcpy(own.shape, job->rounding->shape, own.rank * sizeof *own.shape);
    ORTHANT_TRY(ort_extension_find(&ort_transform_kind, job->rounding->transform, &own.extension, job->complaint));
    double *values = ort_lossy_room(job->codec, ORTHANT_LOSSY_SPARE, 2 * count, sizeof *values);
    int32_t *ints = ort_lossy_room(job->codec, ORTHANT_LOSSY_INTS, count, sizeof *ints);
    if (!values || !ints) return ORTHANT_NO_MEMORY;
    double *coefficients = memset(values + count, 0, count * sizeof *values);
    for (size_t i = 0; i < count; i++) values[i] = (job->centre + job->cells[i]) * job->step;
    ORTHANT_TRY(ORTHANT_EXTENSION_CALL(own.extension, ort_transform, forward, job->complaint, own.rank, own.shape,
                                       values, coefficients));
    for (size_t i = 0; i < count; i++)
        ints[i] = ort_nearest_int(coefficients[i] / (ORTHANT_COEFFICIENT_STEP * job->step));
    uint64_t checksum;
    ORTHANT_TRY(invert(job, &own, ints, values, &checksum));
    ort_buffer_add_text(out, own.extension->name);
    ort_buffer_add_byte(out, (unsigned)own.rank);
    for (size_t d = 0; d < own.rank; d++) ort_buffer_add_varint(out, own.shape[d]);
    ort_buffer_add_u64(out, checksum);
    ort_predicted_encode(job->codec, ints, job->shape, NULL, out);
    return ORTHANT_OK;
}

static ort_status read_call(const ort_transforming *job, ort_cursor *in, call *out) {
    char name[ORTHANT_MAX_TRANSFORM_NAME + 1] = {0};
    size_t size = ort_cursor_varint(in), left = ort_planes_cells(job->shape);
    const uint8_t *text = ort_cursor_take(in, size);
    out->rank = ort_cursor_byte(in);
    if (!text || size >= sizeof name || out->rank > ORTHANT_MAX_DIMENSIONS) return ORTHANT_CORRUPT;
    for (size_t d = 0; d < out->rank; left /= out->shape[d++])
        if (!(out->shape[d] = ort_cursor_varint(in)) || left % out->shape[d]) return ORTHANT_CORRUPT;
    if (left != 1) return ORTHANT_CORRUPT;
    ort_status status =
        ort_extension_find(&ort_transform_kind, memcpy(name, text, size), &out->extension, job->complaint);
    return status == ORTHANT_OK ? status : ort_wrap(job->complaint, status, "these values need an extension");
}

static ort_status decode(const ort_transforming *job, ort_cursor *in, double *base) {
    call own;
    ORTHANT_TRY(read_call(job, in, &own));
    uint64_t expected = ort_cursor_u64(in), checksum;
    int32_t *ints = ort_lossy_room(job->codec, ORTHANT_LOSSY_INTS, ort_planes_cells(job->shape), sizeof *ints);
    if (!ints) return ORTHANT_NO_MEMORY;
    ORTHANT_TRY(ort_predicted_decode(job->codec, in, job->shape, NULL, ints));
    ORTHANT_TRY(invert(job, &own, ints, base, &checksum));
    if (checksum == expected) return ORTHANT_OK;
    return ort_fail(job->complaint, ORTHANT_INVALID,
                    "the inverse of the transform '%s' does not give what it gave when the values were stored",
                    own.extension->name);
}

const ort_transform_codec ort_registered_codec = {encode, decode};
