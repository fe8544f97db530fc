/* Bounds on the fields of count, total, mean and stats. */
#include "result/bounds.h"

/* More than the rounding of any sum of ours. */
#define SLACK 1e-11

static double middle(ort_between x) { return x.low / 2 + x.high / 2; }
static double size_of(ort_between x) { return fmax(fabs(x.low), fabs(x.high)); }
static ort_estimate about(ort_between x) { return (ort_estimate){x, middle(x)}; }

static ort_estimate count_of(const ort_leaf_bounds *s) { return about(s->count); }
static ort_estimate missing_of(const ort_leaf_bounds *s) { return about(s->missing); }
static ort_estimate weight_of(const ort_leaf_bounds *s) { return about(ort_between_product(s->count, s->weight)); }

static ort_estimate squares_of(const ort_leaf_bounds *s) {
    ort_between squares = ort_between_product(s->weight, s->weight);
    return about(ort_between_product(s->count, (ort_between){fmax(squares.low, 0), squares.high}));
}

static ort_estimate sum_of(const ort_leaf_bounds *s) {
    ort_estimate weight = weight_of(s);
    ort_between sum = s->weight.low >= 0 ? ort_between_product(weight.bounds, s->mean)
                                         : ort_between_product(s->count, ort_between_product(s->weight, s->values[0]));
    return (ort_estimate){sum, weight.likely == 0 ? 0 : weight.likely * s->likely_mean};
}

typedef ort_estimate (*term)(const ort_leaf_bounds *);

static ort_between around(double x, double max_error) { return (ort_between){x - max_error, x + max_error}; }

/* How far the sum of the values that were read may be from that of their originals. */
static double max_error_of_sum(const ort_bounding *self, const ort_moments *known) {
    const ort_tally *tally = self->job->tally;
    double weight = fabs(known->w - 2 * (double)known->count * tally->lightest);
    return tally->max_error > 0 && known->count ? tally->max_error * weight : 0;
}

static ort_estimate add_up(const ort_bounding *self, double known, double max_error, term each) {
    ort_estimate sum = {around(known, max_error), known};
    double size = fabs(known) + max_error;
    for (const ort_leaf_bounds *s = self->all_bounds; s < self->all_bounds + self->count; s++) {
        ort_estimate own = each(s);
        sum = (ort_estimate){ort_between_sum(sum.bounds, own.bounds), sum.likely + own.likely};
        size += size_of(own.bounds);
    }
    bool is_whole = each == count_of || each == missing_of || (each == weight_of && !self->job->tally->spec->weighted);
    if (!is_whole) sum.bounds = ort_between_sum(sum.bounds, (ort_between){-SLACK * size, SLACK * size});
    return sum;
}

/* How much an unread leaf adds to the width of a field, in any unit. */
typedef double (*blame)(const ort_leaf_bounds *, const void *context);

static void write_field(ort_bounding *self, const char *name, ort_estimate estimate, blame each, const void *context) {
    double excess = ort_write_estimate(self, name, self->group, estimate), total = 0;
    if (excess == 0) return;
    self->needed += excess;
    for (size_t i = 0; i < self->count; i++) total += fmin(each(&self->all_bounds[i], context), 1e100);
    for (size_t i = 0; i < self->count; i++)
        self->all_bounds[i].importance +=
            total > 0 ? fmin(each(&self->all_bounds[i], context), 1e100) / total : 1 / (double)self->count;
}

static double width_of_term(const ort_leaf_bounds *s, const void *each) {
    ort_between own = (*(const term *)each)(s).bounds;
    return own.high - own.low;
}

static ort_estimate write_sum(ort_bounding *self, const char *name, double known, double max_error, term each) {
    ort_estimate sum = add_up(self, known, max_error, each);
    write_field(self, name, sum, width_of_term, &each);
    return sum;
}

/* The highest that `sign` times the mean can be. Each round gives their full weight to the leaves that lie above the
 * mean of the round before, and their least to the others; that ends at the optimum (Dinkelbach). */
static double furthest_mean(const ort_bounding *self, const ort_moments *known, double sign) {
    for (double mean = -INFINITY;;) {
        double sum = sign * known->wx + max_error_of_sum(self, known), weight = known->w;
        for (const ort_leaf_bounds *s = self->all_bounds; s < self->all_bounds + self->count; s++) {
            ort_between weights = weight_of(s).bounds;
            double own = sign * (sign > 0 ? s->mean.high : s->mean.low), w = own > mean ? weights.high : weights.low;
            sum += w == 0 ? 0 : w * own;
            weight += w;
        }
        if (!isfinite(sum) || !isfinite(weight)) return sign * INFINITY;
        if (!(weight > 0 && sum / weight > mean)) return sign * (isinf(mean) ? INFINITY : mean);
        mean = sum / weight;
    }
}

static bool has_negative_weights(const ort_bounding *self, const ort_moments *known) {
    bool negative = known->w < 0 || (known->w == 0 && known->wx != 0) || self->job->tally->lightest < 0;
    for (size_t i = 0; i < self->count; i++) negative |= self->all_bounds[i].weight.low < 0;
    return negative;
}

static double width_of_mean(const ort_leaf_bounds *s, const void *mean) {
    ort_between weights = weight_of(s).bounds;
    return size_of(weights) * (s->mean.high - s->mean.low) +
           (weights.high - weights.low) * fabs(s->likely_mean - *(const double *)mean);
}

static ort_estimate bound_mean(const ort_bounding *self, const ort_moments *known, ort_estimate weight,
                               ort_estimate sum, double size) {
    ort_between mean = {-INFINITY, INFINITY};
    if (!has_negative_weights(self, known))
        mean = (ort_between){furthest_mean(self, known, -1), furthest_mean(self, known, 1)};
    else if (weight.bounds.low > 0 || weight.bounds.high < 0)
        mean = ort_between_product(sum.bounds, (ort_between){1 / weight.bounds.high, 1 / weight.bounds.low});
    size = SLACK * fmax(size, size_of(mean));
    return (ort_estimate){ort_between_sum(mean, (ort_between){-size, size}), sum.likely / weight.likely};
}

static double square(double x) { return x * x; }
static double gap(ort_between a, ort_between b) { return fmax(fmax(a.low - b.high, b.low - a.high), 0); }

/* The most that a leaf's mean square distance from `centre` can be: all its values lie at their two ends. */
static double widest_spread(const ort_leaf_bounds *s, double centre) {
    ort_between x = s->values[0];
    double slope = x.low + x.high - 2 * centre;
    return square(x.low - centre) + slope * ((slope > 0 ? s->mean.high : s->mean.low) - x.low);
}

static double width_of_spread(const ort_leaf_bounds *s, const void *mean) {
    return weight_of(s).bounds.high * widest_spread(s, *(const double *)mean);
}

/* The weighted sum of squares about `centre`. It divides by nothing, since the weights may have cancelled. */
static double squares_about(const ort_moments *known, double centre) {
    double step = known->centre - centre;
    return known->count ? known->wdd + step * (2 * known->wd + known->w * step) : 0;
}

/* Half the range, unless negative weights have taken the values that were read further than that. */
static double widest_deviation(const ort_moments *known, ort_between all) {
    double squares = squares_about(known, middle(all)), half = (all.high - all.low) / 2;
    double widest = squares <= known->w * square(half) ? half : sqrt(squares / known->w);
    return widest + 1e3 * SLACK * fmax(widest, size_of(all));
}

/* The variance is at least that between the leaves' means, and at most the mean square distance from any centre. */
static ort_estimate bound_deviation(const ort_bounding *self, const ort_moments *known, ort_estimate weight,
                                    ort_estimate mean) {
    if (has_negative_weights(self, known)) return about((ort_between){0, INFINITY});
    double own_mean = known->w > 0 ? known->wx / known->w : 0;
    double least = squares_about(known, fmin(fmax(own_mean, mean.bounds.low), mean.bounds.high));
    double most = squares_about(known, mean.likely), likely = most;
    for (const ort_leaf_bounds *s = self->all_bounds; s < self->all_bounds + self->count; s++) {
        if (s->count.high == 0) continue;
        least += weight_of(s).bounds.low * square(gap(s->mean, mean.bounds));
        most += width_of_spread(s, &mean.likely);
        likely += weight_of(s).likely *
                  (square(s->likely_mean - mean.likely) + square(s->values[0].high - s->values[0].low) / 24);
    }
    double slack = 1e3 * SLACK * (size_of(mean.bounds) + sqrt(fabs(most / weight.bounds.high)));
    slack += self->job->tally->max_error;
    return (ort_estimate){{fmax(sqrt(fmax(least, 0) / weight.bounds.high) - slack, 0),
                           weight.bounds.low > 0 ? sqrt(most / weight.bounds.low) + slack : INFINITY},
                          sqrt(likely / weight.likely)};
}

static double reach_below(const ort_leaf_bounds *s, const void *limit) {
    return s->count.high > 0 ? fmax(*(const double *)limit - s->min.low, 0) : 0;
}
static double reach_above(const ort_leaf_bounds *s, const void *limit) {
    return s->count.high > 0 ? fmax(s->max.high - *(const double *)limit, 0) : 0;
}

/* Bounds min and max. Only an unread leaf that certainly has an entry can tighten their inner bounds. */
static ort_between write_extremes(ort_bounding *self, const ort_moments *known) {
    double max_error = known->count ? self->job->tally->max_error : 0;
    ort_between read = known->count ? (ort_between){known->min, known->max} : (ort_between){INFINITY, -INFINITY};
    ort_between all = {read.low - max_error, read.high + max_error},
                sure = {read.low + max_error, read.high - max_error};
    for (const ort_leaf_bounds *s = self->all_bounds; s < self->all_bounds + self->count; s++) {
        if (s->count.high > 0) all = ort_between_hull(all, (ort_between){s->min.low, s->max.high});
        if (s->count.low > 0) sure = ort_between_hull(sure, (ort_between){s->min.high, s->max.low});
    }
    if (all.low > all.high) return all;
    ort_between min = {all.low, fmin(sure.low, all.high)}, max = {fmax(sure.high, all.low), all.high};
    /* Ints past 2^53 were rounded on their way here. */
    double rounding = self->job->tally->spec->of_ints && size_of(all) >= 0x1p53 ? size_of(all) * 0x1p-51 : 0;
    ort_between likely = {min.high - max_error, max.low + max_error};
    if (likely.low > likely.high) likely = all;
    write_field(self, "min", (ort_estimate){{min.low - rounding, min.high + rounding}, likely.low}, reach_below,
                &min.high);
    write_field(self, "max", (ort_estimate){{max.low - rounding, max.high + rounding}, likely.high}, reach_above,
                &max.low);
    return all;
}

void ort_bound_summary(ort_bounding *self, const ort_moments *known) {
    ort_estimate count = write_sum(self, "count", (double)known->count, 0, count_of);
    write_sum(self, "missing", (double)known->missing, 0, missing_of);
    write_sum(self, "sumw2", known->ww, 0, squares_of);
    ort_estimate weight = write_sum(self, "sumw", known->w, 0, weight_of),
                 sum = write_sum(self, "sum", known->wx, max_error_of_sum(self, known), sum_of);
    if (count.bounds.high == 0 || ort_result_kinds[self->job->tally->spec->kind].is_extensive) return;
    ort_between all = write_extremes(self, known);
    ort_estimate mean = bound_mean(self, known, weight, sum, size_of(all));
    write_field(self, "mean", mean, width_of_mean, &mean.likely);
    ort_estimate deviation = bound_deviation(self, known, weight, mean);
    if (!has_negative_weights(self, known))
        deviation.bounds.high = fmin(deviation.bounds.high, widest_deviation(known, all));
    write_field(self, "std", deviation, width_of_spread, &mean.likely);
}
