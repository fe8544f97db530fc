#include "kernels/kernels.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/each_isa/isa.h"

static ort_kernels baseline, best;
static pthread_once_t once = PTHREAD_ONCE_INIT;

static void choose(void) {
    ort_install_kernels_baseline(&baseline);
    best = baseline;
#ifdef __x86_64__
    const char *asked = getenv("ORTHANT_ISA");
    if (!(asked && strcmp(asked, baseline.isa) == 0) && __builtin_cpu_supports("avx2")) ort_install_kernels_avx2(&best);
#endif
}

const ort_kernels *ort_kernels_best(void) {
    pthread_once(&once, choose);
    return &best;
}

const ort_kernels *ort_kernels_baseline(void) {
    pthread_once(&once, choose);
    return &baseline;
}

ort_status ort_kernels_check_environment(ort_error *err) {
    const char *asked = getenv("ORTHANT_ISA"), *chosen = ort_kernels_best()->isa;
    if (!asked || !*asked || strcmp(asked, chosen) == 0) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "ORTHANT_ISA is '%s'; this machine has '%s' and 'baseline'", asked, chosen);
}

/* Scaling never reverses an order. So if each scaled edge is within `uncertainty` of its number, a scaled
 * value that is further than that from a whole number is in the bin that it seems to be in. */
ort_axis ort_axis_over(const double *edges, size_t bins) {
    ort_axis axis = {bins, edges, (double)bins / (edges[bins] - edges[0]), 0};
    for (size_t i = 0; i <= bins; i++) {
        double off = fabs((edges[i] - edges[0]) * axis.scale + 1 - (double)(i + 1));
        if (!(off < 0.25)) return (ort_axis){bins, edges, 0, 0, INFINITY};
        axis.uncertainty = fmax(axis.uncertainty, off);
    }
    axis.uncertainty += 0x1p-40;
    /* In float32 the first edge and the scale are rounded, and so is each of the three steps. */
    double rounding = (fabs(edges[0]) * axis.scale + 4 * (double)(bins + 2)) * 0x1p-23;
    axis.narrow_uncertainty =
        axis.scale > 0x1p-60 && axis.scale < 0x1p60 ? (float)(axis.uncertainty + rounding) : INFINITY;
    return axis;
}
