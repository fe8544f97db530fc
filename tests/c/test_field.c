/* The codec for grids gives back every bit on every instruction set, finds what structure there is, and survives
 * damage. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec/chunk.h"
#include "support.h"

enum { ROWS = 30, ROW = 60, CELLS = ROWS * ROW, MOST = 2 * CELLS };

typedef enum rounding { FULL, BINARY, DECIMAL, PACKED, PACKED_FLOAT32, WHOLE, ROUNDING_COUNT } rounding;
typedef enum gaps { NO_GAPS, COAST, ISLET, SPECKLED, ALL_GAPS, DRY, DRY_COAST, ODDITIES, GAPS_COUNT } gaps;

typedef struct sample {
    ort_values values;
    ort_cell_hints hints;
    uint64_t data[MOST];
    uint8_t states[MOST];
} sample;

static ort_codec codecs[2];
static sample made;

/* Hills of height `size` about `centre`, with noise of a hundredth of that. */
static double terrain(size_t i, double centre, double size) {
    size_t row = i / made.hints.row_length, column = i % made.hints.row_length;
    return centre + size * (sin((double)row / 9) * cos((double)column / 14) + random_between(-0.01, 0.01));
}

static double rounded(double value, rounding how, double step) {
    switch (how) {
    case BINARY: return 201.00001F + (float)(rint((value - 201) * 512) / 512);
    case DECIMAL: return rint(value * 100) / 100;
    case PACKED: return rint((value - 263.3) / step) * step + 263.3;
    case PACKED_FLOAT32: return (float)rint((value - 263.3) / step) * (float)step + 263.3F;
    case WHOLE: return rint(value);
    default: return value;
    }
}

static double with_gap(double value, gaps kind, size_t i) {
    size_t row = i / made.hints.row_length, column = i % made.hints.row_length;
    if ((kind == COAST || kind == DRY_COAST) && column < 15 + row) return NAN;
    if (kind == ALL_GAPS || (kind == ISLET && i % 700 < 3) || (kind == SPECKLED && random_below(2))) return NAN;
    if ((kind == DRY || kind == DRY_COAST) && row % 8 < 4) return 0;
    return kind == ODDITIES && !random_below(100) ? awkward_float() : value;
}

static void make(ort_dtype dtype, size_t count, size_t row, rounding how, gaps kind, double centre, double size) {
    double step = -0.0017 * random_between(1, 1.01);
    bool floats = ort_dtype_read_as(dtype) == ORTHANT_FLOAT;
    made.values = (ort_values){dtype, count, made.data, floats ? NULL : made.states};
    made.hints = (ort_cell_hints){row, how == PACKED, step, 263.3};
    if (how == PACKED_FLOAT32) made.hints = (ort_cell_hints){row, true, (float)step, 263.3F};
    for (size_t i = 0; i < count; i++) {
        double value = with_gap(rounded(terrain(i, centre, size), how, step), kind, i);
        uint64_t word = fabs(value) < 1e18 ? (uint64_t)(int64_t)value : 0;
        made.states[i] = isnan(value) ? ORTHANT_NULL : ORTHANT_PRESENT;
        if (dtype == ORTHANT_DTYPE_FLOAT32) memcpy(&word, &(float){(float)value}, sizeof(float));
        if (dtype == ORTHANT_DTYPE_FLOAT64) memcpy(&word, &value, sizeof value);
        if (kind == ODDITIES && !made.states[i] && !random_below(100)) word = random_bits();
        if (kind == ODDITIES && floats && !random_below(300)) word = ~random_below(4); /* NaNs with payloads */
        memcpy((uint8_t *)made.data + i * ort_dtype_size(dtype), &word, ort_dtype_size(dtype));
    }
}

/* From a copy without padding, so that AddressSanitizer sees any read outside it. */
static ort_status decode_exactly(ort_codec *codec, const uint8_t *bytes, size_t size, ort_chunk *chunk) {
    uint8_t *copy = malloc(ORTHANT_MAX(size, 1));
    if (!copy) return ORTHANT_NO_MEMORY;
    memcpy(copy, bytes, size);
    ort_status status = ort_chunk_decode(codec, (ort_cursor){copy, size, false}, NULL, chunk);
    free(copy);
    return status;
}

/* Gives the bits for each cell. */
static double round_trip(void) {
    static uint64_t narrowed[MOST];
    const ort_values *values = &made.values;
    ort_buffer bytes[2] = {0};
    ort_chunk chunk = {0};
    for (int isa = 0; isa < 2; isa++) {
        assert_ok(ort_chunk_encode_cells(&codecs[isa], values, &made.hints, &bytes[isa], &test_error));
        assert_ok(decode_exactly(&codecs[!isa], bytes[isa].bytes, bytes[isa].size, &chunk));
        assert_int_equal(chunk.values.count, values->count);
        assert_true(ort_values_convert(&chunk.values, values->dtype, narrowed));
        assert_memory_equal(narrowed, values->data, values->count * ort_dtype_size(values->dtype));
        if (values->states && memchr(values->states, ORTHANT_NULL, values->count))
            assert_memory_equal(chunk.values.states, values->states, values->count);
        else assert_null(chunk.values.states);
    }
    size_t size = bytes[0].size;
    assert_int_equal(bytes[1].size, size);
    assert_memory_equal(bytes[0].bytes, bytes[1].bytes, size);
    ort_chunk_free(&chunk);
    ort_buffer_free(&bytes[0]);
    ort_buffer_free(&bytes[1]);
    return 8 * (double)size / (double)values->count;
}

static ort_dtype random_dtype(void) {
    return (ort_dtype)(random_below(3) ? ORTHANT_DTYPE_FLOAT32 + random_below(2)
                                       : ORTHANT_DTYPE_INT8 + random_below(8));
}

static void random_fields_survive(void **state) {
    (void)state;
    static const double scales[] = {0, 1e-310, 1e-42, 1e-37, 1e-5, 1, 10, 10, 256, 256, 1e4, 1e9, 1e17, 2e38, 1e308};
    for (int round = 0; round < 6000; round++) {
        size_t row = 1 + random_below(random_below(8) ? 70 : 1200), count = row * random_below(MOST / row / 2 + 1);
        double centre = scales[random_below(ORTHANT_COUNT(scales))] * (random_below(4) ? 1 : -1);
        make(random_dtype(), count, row, (rounding)random_below(ROUNDING_COUNT),
             random_below(2) ? NO_GAPS : (gaps)random_below(GAPS_COUNT), centre,
             scales[random_below(ORTHANT_COUNT(scales))]);
        if (!random_below(4)) made.hints = (ort_cell_hints){random_below(99), true, awkward_float(), awkward_float()};
        round_trip();
    }
}

static void structure_is_found(void **state) {
    (void)state;
    /* The noise alone takes 6.7 bits at a step of 1/512, and prediction adds about 2. */
    static const struct {
        ort_dtype dtype;
        rounding how;
        gaps kind;
        bool hinted;
        double most_bits;
    } cases[] = {
        {ORTHANT_DTYPE_FLOAT32, BINARY, NO_GAPS, false, 10},   {ORTHANT_DTYPE_FLOAT32, DECIMAL, NO_GAPS, false, 7.8},
        {ORTHANT_DTYPE_FLOAT64, DECIMAL, NO_GAPS, false, 7.8}, {ORTHANT_DTYPE_FLOAT64, PACKED, NO_GAPS, true, 10.3},
        {ORTHANT_DTYPE_FLOAT64, PACKED, NO_GAPS, false, 12.6}, {ORTHANT_DTYPE_FLOAT32, PACKED, NO_GAPS, false, 12.6},
        {ORTHANT_DTYPE_FLOAT32, FULL, NO_GAPS, false, 17},     {ORTHANT_DTYPE_FLOAT64, FULL, NO_GAPS, false, 46},
        {ORTHANT_DTYPE_INT16, WHOLE, NO_GAPS, false, 3},       {ORTHANT_DTYPE_INT16, WHOLE, COAST, false, 2.6},
        {ORTHANT_DTYPE_FLOAT32, BINARY, COAST, false, 7},      {ORTHANT_DTYPE_FLOAT32, BINARY, ISLET, false, 10.3},
        {ORTHANT_DTYPE_FLOAT32, BINARY, ALL_GAPS, false, 0.1}, {ORTHANT_DTYPE_FLOAT32, FULL, DRY, false, 9.3},
        {ORTHANT_DTYPE_FLOAT32, FULL, DRY_COAST, false, 5},
    };
    for (size_t i = 0; i < ORTHANT_COUNT(cases); i++) {
        make(cases[i].dtype, CELLS, ROW, cases[i].how, cases[i].kind, 256, 10);
        made.hints.packed = cases[i].hinted;
        double bits = round_trip();
        if (bits > cases[i].most_bits) fail_msg("case %zu takes %.2f bits a cell", i, bits);
    }
}

/* Near zero they have lost the low bits that float64 would keep, and lie on a finer binary lattice too. */
static void values_unpacked_in_float32_cost_no_more(void **state) {
    (void)state;
    make(ORTHANT_DTYPE_FLOAT32, CELLS, ROW, PACKED_FLOAT32, NO_GAPS, 0, 10);
    assert_true(round_trip() < 10.3);
}

/* As GRIB packs them: each map of 16 by 16 has an offset of its own. */
static void make_maps(size_t maps, gaps kind, double centre) {
    enum { SIDE = 16, AREA = SIDE * SIDE };
    make(ORTHANT_DTYPE_FLOAT32, maps * AREA, SIDE, FULL, kind, centre, 10);
    made.hints.slice_length = AREA;
    float *values = (float *)made.data, offset = 0;
    for (size_t i = 0; i < maps * AREA; i++) {
        if (i % AREA == 0) offset = (float)(centre - random_between(20, 50));
        if (fabsf(values[i]) < 1e4F) values[i] = offset + rintf((values[i] - offset) * 512) / 512;
    }
}

static void each_map_finds_its_own_lattice(void **state) {
    (void)state;
    make_maps(8, NO_GAPS, 280);
    assert_true(round_trip() < 10.5);
    for (int round = 0; round < 400; round++) {
        make_maps(1 + random_below(12), random_below(2) ? NO_GAPS : (gaps)random_below(GAPS_COUNT),
                  random_between(-300, 600));
        round_trip();
    }
}

/* Finding a changed value is the checksum's job; the decoder must only stay within its bytes. */
static void damage_is_refused(void **state) {
    (void)state;
    ort_buffer bytes = {0};
    ort_chunk chunk = {0};
    for (int round = 0; round < 200; round++) {
        size_t row = 10 + random_below(30);
        make(random_dtype(), row * 9, row, (rounding)(round % ROUNDING_COUNT), (gaps)(round % GAPS_COUNT), 256, 10);
        made.hints.packed &= random_below(2);
        if (round % 10 == 9) make_maps(2, NO_GAPS, 280);
        bytes.size = 0;
        assert_ok(ort_chunk_encode_cells(codecs, &made.values, &made.hints, &bytes, &test_error));
        for (size_t size = 0; size < bytes.size; size++)
            assert_int_equal(decode_exactly(&codecs[size % 2], bytes.bytes, size, &chunk), ORTHANT_CORRUPT);
        for (size_t bit = 0; bit < 8 * ORTHANT_MIN(bytes.size, 96); bit++) {
            bytes.bytes[bit / 8] ^= 1 << bit % 8;
            ort_status status = decode_exactly(&codecs[round / 3 % 2], bytes.bytes, bytes.size, &chunk);
            assert_true(status == ORTHANT_OK || status == ORTHANT_CORRUPT);
            bytes.bytes[bit / 8] ^= 1 << bit % 8;
        }
    }
    ort_chunk_free(&chunk);
    ort_buffer_free(&bytes);
}

static void summaries_match_a_plain_loop(void **state) {
    (void)state;
    for (size_t count = 1; count < 200; count++) {
        make(ORTHANT_DTYPE_FLOAT32, count, ROW, count % 2 ? WHOLE : FULL, (gaps)random_below(DRY_COAST), 0, 1e3);
        const float *values = made.values.data;
        ort_float_summary plain = {0, INFINITY, -INFINITY, 0}, got[2];
        for (size_t i = 0; i < count; i++)
            if (isnan(values[i])) plain.nans++;
            else
                plain = (ort_float_summary){plain.nans, fmin(plain.min, values[i]), fmax(plain.max, values[i]),
                                            plain.sum + values[i]};
        for (int isa = 0; isa < 2; isa++) got[isa] = codecs[isa].kernels->field.summarise(count, values);
        assert_memory_equal(&got[0], &got[1], sizeof *got);
        assert_true(got->nans == plain.nans && got->min == plain.min && got->max == plain.max);
        assert_true(fabs(got->sum - plain.sum) < 1e-8);
    }
}

int main(void) {
    codecs[0].kernels = ort_kernels_baseline();
    codecs[1].kernels = ort_kernels_best();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_fields_survive),
        cmocka_unit_test(structure_is_found),
        cmocka_unit_test(values_unpacked_in_float32_cost_no_more),
        cmocka_unit_test(each_map_finds_its_own_lattice),
        cmocka_unit_test(damage_is_refused),
        cmocka_unit_test(summaries_match_a_plain_loop),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
