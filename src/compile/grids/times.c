/* Times: their fields, and how they compare with one another and with the periods that strings name. */
#include <string.h>

#include "compile/grids/grids.h"

static const char period_hint[] = "write a period as \"2001\", \"2001-06\", \"2001-06-30\" or \"2001-06-30T12:00:00\"";

ort_val ort_time_value(ort_compiler *c, ort_node *moment, const ort_clock *clock, ort_node *fault) {
    return ort_value_make(c, &(ort_value){ORTHANT_VALUE_SCALAR, fault, moment, .clock = clock});
}

ort_node *ort_moment_in(ort_compiler *c, ort_val time, ort_calendar calendar, bool exact) {
    if (time->clock->calendar == calendar) return ort_date_node(time);
    return MAP(c, ORTHANT_RECALENDAR, ort_date_node(time),
               INT(c, ort_calendar_code(time->clock->calendar, 2 * (int)calendar + !exact)));
}

static ort_val season_of(ort_compiler *c, ort_node *month) {
    static const char *const names[] = {"DJF", "MAM", "JJA", "SON"};
    ort_val seasons[13];
    for (size_t i = 0; i < ORTHANT_COUNT(seasons); i++) seasons[i] = ort_text_value(c, names[i % 12 / 3], 3);
    return ort_pick(c, seasons, ORTHANT_COUNT(seasons), month);
}

ort_val ort_time_field(ort_compiler *c, ort_val time, const char *field) {
    static const char *const names[] = {"year", "month", "day", "hour", "minute", "second", "dayofyear", "season"};
    size_t part = 0, season = ORTHANT_COUNT(names) - 1;
    while (part <= season && strcmp(names[part], field) != 0) part++;
    if (part > season)
        ort_refuse(c, "it has year, month, day, hour, minute, second, dayofyear and season", "a time has no field '%s'",
                   field);
    ort_node *number =
        MAP(c, ORTHANT_DATE_PART, ort_date_node(time),
            INT(c, ort_calendar_code(time->clock->calendar, part == season ? ORTHANT_MONTH : (int)part)));
    ort_node *missing = ort_fault(c, MAP(c, ORTHANT_FNE, time->node, time->node), "the time is missing",
                                  "test it first: t == t is false for a missing time");
    return ort_taint(c, part == season ? season_of(c, number) : ort_scalar_value(c, number, NULL),
                     ort_first_fault(c, time->fault, missing));
}

static void period_of_text(ort_compiler *c, ort_val period, ort_calendar calendar, ort_node *edges[2]) {
    const char *text = ort_known_text(c, period, "a period");
    ort_date date;
    size_t count = ort_parse_date(text, &date);
    double start, end;
    if (!count) ort_refuse(c, period_hint, "'%s' is not a date", text);
    if (!ort_period_of(calendar, &date, count, &start, &end))
        ort_refuse(c, "name a date that it has, or a whole month", "there is no '%s' in the %s calendar", text,
                   ort_calendar_name(calendar));
    edges[0] = FLOAT(c, start);
    edges[1] = FLOAT(c, end);
}

void ort_period_value(ort_compiler *c, ort_val period, ort_calendar calendar, ort_node *edges[2]) {
    if (ort_is_text(period)) {
        period_of_text(c, period, calendar, edges);
        return;
    }
    if (period->kind != ORTHANT_VALUE_TUPLE || !period->count || period->count > ORTHANT_SECOND + 1)
        ort_refuse(c, "compare time.year, or write \"2001-06\" or (2001, 6)", "expected a time or a period, found %s",
                   ort_describe(c, period));
    ort_node *digits = ort_whole_number(c, period->items[0]);
    for (size_t i = 1; i < period->count; i++) {
        ort_node *part = ort_whole_number(c, period->items[i]), *impossible = INT(c, 99);
        part = MAP(c, ORTHANT_SELECT, MAP(c, ORTHANT_ILT, part, INT(c, 0)), impossible,
                   MAP(c, ORTHANT_IMIN, part, impossible));
        digits = MAP(c, ORTHANT_IADD, MAP(c, ORTHANT_IMUL, digits, INT(c, 100)), part);
    }
    for (int end = 0; end < 2; end++)
        edges[end] = MAP(c, ORTHANT_PERIOD, digits, INT(c, ort_calendar_code(calendar, 2 * (int)period->count + end)));
}

/* Dates of different calendars compare part by part, since one may lack the other's day. */
static ort_node *date_as_number(ort_compiler *c, ort_val time) {
    static const double units[] = {13 * 32, 32, 1};
    ort_node *days = FLOAT(c, 0);
    for (int part = ORTHANT_YEAR; part <= ORTHANT_DAY; part++) {
        ort_node *number = ort_convert(
            c, MAP(c, ORTHANT_DATE_PART, time->node, INT(c, ort_calendar_code(time->clock->calendar, part))),
            ORTHANT_FLOAT);
        days = MAP(c, ORTHANT_FADD, days, MAP(c, ORTHANT_FMUL, number, FLOAT(c, 86400 * units[part])));
    }
    return MAP(c, ORTHANT_FADD, days, MAP(c, ORTHANT_FMOD, time->node, FLOAT(c, 86400)));
}

ort_val ort_compare_times(ort_compiler *c, ort_map_op test, ort_val a, ort_val b) {
    if (a->clock && b->clock) {
        bool alike = a->clock->calendar == b->clock->calendar;
        return ort_scalar_value(
            c, MAP(c, test, alike ? a->node : date_as_number(c, a), alike ? b->node : date_as_number(c, b)), NULL);
    }
    ort_val time = a->clock ? a : b, period = a->clock ? b : a;
    if (!a->clock) test = ort_ops[test].mirror;
    ort_node *edges[2], *t = ort_date_node(time), *verdict, *fault = NULL;
    ort_period_value(c, period, time->clock->calendar, edges);
    if (test == ORTHANT_FEQ)
        verdict = MAP(c, ORTHANT_AND, MAP(c, ORTHANT_FGE, t, edges[0]), MAP(c, ORTHANT_FLT, t, edges[1]));
    else
        verdict = MAP(c, ort_is_upper_cut((int)test) ? ORTHANT_FLT : ORTHANT_FGE, t,
                      edges[test == ORTHANT_FLE || test == ORTHANT_FGT]);
    for (size_t i = 0; i < period->count; i++) fault = ort_first_fault(c, fault, period->items[i]->fault);
    return ort_scalar_value(c, verdict, fault);
}
