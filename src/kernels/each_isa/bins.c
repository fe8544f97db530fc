/* The bins of many values at once. Even bins are guessed by scaling, and looked up only near an edge. */
#include <math.h>

#include "kernels/each_isa/isa.h"

enum { BLOCK = 128 };

static void search_bins(size_t n, const double *restrict x, const ort_axis *axis, int32_t *restrict bins) {
    const double *edges = axis->edges;
    for (size_t i = 0; i < n; i++) bins[i] = 0;
    /* One halving step for all the values at a time keeps many loads in flight. */
    for (size_t left = axis->bins + 1; left > 1; left -= left / 2) {
        int32_t half = (int32_t)(left / 2);
        for (size_t i = 0; i < n; i++) bins[i] += half & -(int32_t)(edges[bins[i] + half] <= x[i]);
    }
    for (size_t i = 0; i < n; i++)
        bins[i] = x[i] != x[i] ? (int32_t)axis->bins + 2 : bins[i] + (edges[bins[i]] <= x[i]);
}

/* True if some value is NaN, or so near an edge that its bin may be one off. The first edge itself is common, as the
 * sum of an empty list is 0, and is moved into the middle of its bin. */
static bool guess_bins(size_t n, const double *restrict x, const ort_axis *axis, int32_t *restrict bins) {
    double low = axis->edges[0], scale = axis->scale, top = (double)axis->bins + 1.5, sure = 0.5 - axis->uncertainty;
    bool uncertain = false;
    size_t i = 0;
#ifdef __AVX2__
    __m256d uncertain_cells = {0};
    for (; i + 4 <= n; i += 4) {
        __m256d above = _mm256_loadu_pd(x + i) - low;
        __m256d scaled = above * scale + 1 +
                         _mm256_and_pd(_mm256_cmp_pd(above, _mm256_setzero_pd(), _CMP_EQ_OQ), _mm256_set1_pd(0.5));
        scaled = _mm256_min_pd(_mm256_set1_pd(top), _mm256_max_pd(_mm256_set1_pd(0.5), scaled));
        __m256d off_centre = _mm256_andnot_pd(_mm256_set1_pd(-0.0), scaled - _mm256_floor_pd(scaled) - 0.5);
        uncertain_cells = _mm256_or_pd(uncertain_cells, _mm256_cmp_pd(off_centre, _mm256_set1_pd(sure), _CMP_NLT_UQ));
        _mm_storeu_si128((__m128i *)(bins + i), _mm256_cvttpd_epi32(scaled));
    }
    uncertain = _mm256_movemask_pd(uncertain_cells);
#endif
    for (; i < n; i++) {
        double scaled = (x[i] - low) * scale + 1;
        scaled = scaled > 0.5 ? scaled : 0.5;
        scaled = scaled < top ? scaled : top;
        bins[i] = (int32_t)scaled;
        uncertain |= (x[i] != x[i]) | (fabs(scaled - bins[i] - 0.5) >= sure);
    }
    return uncertain;
}

static void correct_bins(size_t n, const double *restrict x, const ort_axis *axis, int32_t *restrict bins) {
    const double *edges = axis->edges;
    int32_t last = (int32_t)axis->bins;
    for (size_t i = 0; i < n; i++) {
        int32_t bin = ORTHANT_MIN(ORTHANT_MAX(bins[i], 1), last);
        bins[i] = x[i] != x[i] ? last + 2 : bin + (x[i] >= edges[bin]) - (x[i] < edges[bin - 1]);
    }
}

static void bin_wide(size_t n, const double *x, const ort_axis *axis, int32_t *bins) {
    if (axis->scale == 0) search_bins(n, x, axis, bins);
    else if (guess_bins(n, x, axis, bins)) correct_bins(n, x, axis, bins);
}

/* As guess_bins, twice as many at a time, and less sure. Values are scaled to half a bin below their place, so that
 * rounding finds the bin and its remainder the distance from an edge. */
static bool guess_narrow_bins(size_t n, const float *restrict x, const ort_axis *axis, int32_t *restrict bins) {
#ifdef __AVX2__
    if (!(axis->narrow_uncertainty < 0x1p-10) || n < 8) return true;
    __m256 furthest = {0}, nans = {0}, top = _mm256_set1_ps((float)axis->bins + 1);
    float low = (float)axis->edges[0], scale = (float)axis->scale;
    __m256 first_edge = _mm256_set1_ps(low == axis->edges[0] ? low : NAN);
    for (size_t i = 0; i < n; i += 8) {
        size_t at = ORTHANT_MIN(i, n - 8);
        __m256 values = _mm256_loadu_ps(x + at);
        __m256 scaled = (values - low) * scale + 0.5F +
                        _mm256_and_ps(_mm256_cmp_ps(values, first_edge, _CMP_EQ_OQ), _mm256_set1_ps(0.5F));
        scaled = _mm256_min_ps(_mm256_max_ps(scaled, _mm256_setzero_ps()), top);
        __m256i rounded = _mm256_cvtps_epi32(scaled);
        furthest =
            _mm256_max_ps(furthest, _mm256_andnot_ps(_mm256_set1_ps(-0.0F), scaled - _mm256_cvtepi32_ps(rounded)));
        nans = _mm256_or_ps(nans, _mm256_cmp_ps(values, values, _CMP_UNORD_Q));
        _mm256_storeu_si256((__m256i *)(bins + at), rounded);
    }
    return _mm256_movemask_ps(
        _mm256_or_ps(nans, _mm256_cmp_ps(furthest, _mm256_set1_ps(0.5F - axis->narrow_uncertainty), _CMP_GE_OQ)));
#else
    (void)n, (void)x, (void)axis, (void)bins;
    return true;
#endif
}

static void bin(size_t n, ort_floats x, const ort_axis *axis, int32_t *bins) {
    for (size_t at = 0; at < n; at += BLOCK) {
        size_t count = ORTHANT_MIN(n - at, (size_t)BLOCK);
        if (!x.narrow) {
            bin_wide(count, (const double *)x.data + at, axis, bins + at);
        } else if (guess_narrow_bins(count, (const float *)x.data + at, axis, bins + at)) {
            double wide[BLOCK];
            for (size_t i = 0; i < count; i++) wide[i] = ((const float *)x.data)[at + i];
            bin_wide(count, wide, axis, bins + at);
        }
    }
}

void FOR_THIS_ISA(ort_install_bins)(ort_kernels *kernels) { kernels->bin = bin; }
