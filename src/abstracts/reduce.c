/* --reduce: one coarser grid, by factors or by the periods of a calendar, with the sums that give exact answers. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "abstracts/coarse/coarsening.h"
#include "base/time_axis.h"
#include "dataset/coarse.h"
#include "views/step_dates.h"

typedef enum period { DAY, MONTH, SEASON, YEAR, PERIODS } period;
static const char *const period_names[PERIODS] = {"day", "month", "season", "year"};

/* Seasons start in December, March, June and September. */
static bool period_around(ort_calendar calendar, double moment, period kind, double *edges) {
    if (!(fabs(moment) < ORTHANT_FURTHEST_MOMENT)) return false;
    ort_date date = ort_date_of(calendar, moment);
    if (kind != SEASON)
        return ort_period_of(calendar, &date, kind == DAY ? 3 : kind == MONTH ? 2 : 1, edges, edges + 1);
    int64_t first = 12 * date.parts[ORTHANT_YEAR] + date.parts[ORTHANT_MONTH] / 3 * 3 - 1;
    edges[0] = ort_start_of_month(calendar, first);
    edges[1] = ort_start_of_month(calendar, first + 3);
    return true;
}

static ort_coarse_axis axis_by_period(const ort_coarsening *self, size_t dimension, period kind) {
    ort_scope *scope = self->scope;
    const ort_dimension *along = &self->grid->dimensions[dimension];
    int time = ort_coarsening_time(self, dimension);
    if (time < 0)
        ort_raise(scope, ORTHANT_INVALID, "'%s' has no times, so it cannot be reduced by %s; give a number of steps",
                  along->name, period_names[kind]);
    const double *moments =
        ort_step_middles(scope, self->grid, (size_t)time)
            ?: ort_read_moments(scope, self->grid, (size_t)time, &self->grid->variables[time].facts.clock);
    uint64_t *edges = ort_scope_zeroed(scope, along->length + 1, sizeof *edges), count = 0;
    double *periods = ort_scope_zeroed(scope, 2 * along->length, sizeof *periods);
    for (uint64_t i = 0; i < along->length; i++) {
        double moment = moments[i], *next = periods + 2 * count;
        if (count && moment >= next[-2] && moment < next[-1]) continue;
        if (!period_around(self->grid->variables[time].facts.clock.calendar, moment, kind, next))
            ort_raise(scope, ORTHANT_INVALID, "step %" PRIu64 " of '%s' has no time, so it is in no %s", i, along->name,
                      period_names[kind]);
        edges[count++] = i;
    }
    edges[count] = along->length;
    return (ort_coarse_axis){count, edges, periods};
}

static void take_item(const ort_coarsening *self, char *item, ort_coarse_axis *axes) {
    ort_scope *scope = self->scope;
    char *how = strrchr(item, '=');
    if (!how)
        ort_raise(scope, ORTHANT_INVALID, "--reduce has '%s'; write DIMENSION=HOW,... as in time=month,lat=4,lon=4",
                  item);
    *how++ = 0;
    size_t dimension = ort_coarsening_dimension(self, "--reduce", item + strspn(item, " "));
    if (axes[dimension].edges) ort_raise(scope, ORTHANT_INVALID, "--reduce names '%s' twice", item);
    period kind = DAY;
    while (kind < PERIODS && strcmp(how, period_names[kind]) != 0) kind++;
    uint64_t factor = UINT64_MAX;
    if (kind == PERIODS && strcmp(how, "all") != 0 &&
        ort_parse_count("", how, INT64_MAX, &factor, &(ort_error){0}) != ORTHANT_OK)
        ort_raise(scope, ORTHANT_INVALID,
                  "--reduce takes a number of steps from 1, day, month, season, year or all for '%s', not '%s'", item,
                  how);
    axes[dimension] = kind < PERIODS ? axis_by_period(self, dimension, kind)
                                     : ort_coarse_axis_by(scope, self->grid->dimensions[dimension].length, factor);
}

static ort_coarsening *plan(ort_abstract_job *job) {
    ort_coarsening *self = ort_coarsening_start(job);
    ort_coarse_axis *axes = ort_coarsening_add_level(self);
    char *rest = ort_scope_print(job->scope, "%s", ort_job_option(job, ORTHANT_REDUCE_KIND));
    for (char *item; (item = strsep(&rest, ","));) take_item(self, item, axes);
    self->keeps_sums = true;
    ort_coarsening_settle(self, job);
    return self;
}

static void make(ort_abstract_job *job) { ort_coarsening_write(job->given ? job->given : plan(job), job); }
static ort_leaf_watcher watch(ort_abstract_job *job) { return ort_coarsening_watch(plan(job), job->query.memory); }

static void partial(ort_abstract_job *job, size_t variable, const ort_box *box, ort_buffer *out) {
    ort_coarsening_partial(plan(job), job, variable, box, out);
}

const ort_abstract_kind ort_reduce_kind = {
    ORTHANT_REDUCE_KIND,
    make,
    watch,
    partial,
};
