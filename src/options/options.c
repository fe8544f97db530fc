#include "options/options.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const ort_options ort_default_options = {
    .build.grid.spread = -1,
    .command = {.timeout = 30000, .gc.grace = 86400000, .bind = "127.0.0.1", .port = 8000},
};

ort_short_text ort_option_spelling(const ort_option_spec *row) {
    const char *start = row->line + strspn(row->line, " ");
    ort_short_text out = {""};
    if (*start == '-') memcpy(out.text, start, ORTHANT_MIN(strcspn(start, " "), sizeof out.text - 1));
    return out;
}

bool ort_option_is(const ort_option_spec *row, const char *name) {
    ort_short_text spelling = ort_option_spelling(row);
    return *name && strcmp(spelling.text + strspn(spelling.text, "-"), name) == 0;
}

const ort_option_spec *ort_option_for(uint32_t commands, const char *name) {
    for (const ort_option_spec *row = ort_option_table; row->line; row++)
        if (row->commands & commands && ort_option_is(row, name)) return row;
    return NULL;
}

const ort_option_spec *ort_option_named(const char *name) {
    for (const ort_option_spec *row = ort_option_table; row->line; row++)
        if (row->type && ort_option_is(row, name)) return row;
    return NULL;
}

size_t ort_times_given(const ort_options *options, const char *name) {
    size_t times = 0;
    for (size_t i = 0; i < options->given_count; i++) times += strcmp(options->given[i].name, name) == 0;
    return times;
}

ort_status ort_options_append(ort_options *options, void *items, size_t *count, const void *item, size_t size,
                              ort_error *err) {
    char **array = items;
    if (!(*count & (*count - 1))) { /* an array is full when its length is 0 or a power of two */
        char *longer = ort_arena_zeroed(&options->arena, ORTHANT_MAX(2 * *count, (size_t)1) * size);
        if (!longer) return ort_no_memory(err);
        *array = *count ? memcpy(longer, *array, *count * size) : longer;
    }
    memcpy(*array + (*count)++ * size, item, size);
    return ORTHANT_OK;
}

static ort_status parse_duration(const char *option, const char *text, uint64_t *out, ort_error *err) {
    static const char units[] = "smhd";
    static const double milliseconds[] = {1e3, 60e3, 3600e3, 86400e3};
    char *end;
    double time = strtod(text, &end);
    const char *unit = *end && !end[1] ? strchr(units, *end) : NULL;
    if (unit) time *= milliseconds[unit - units];
    if (!isdigit((uint8_t)*text) || time >= 0x1p53 || (!unit && (*end || time != 0)))
        return ort_fail(err, ORTHANT_INVALID, "%s takes a time such as 90s, 15m, 12h or 7d, not '%s'", option, text);
    *out = (uint64_t)time;
    return ORTHANT_OK;
}

static ort_status fill_field(ort_options *options, const ort_option_spec *row, const char *value, ort_error *err) {
    if (row->parse) return row->parse(options, value, err);
    if (!row->offset) return ORTHANT_OK;
    void *field = (char *)options + row->offset, *count = (char *)options + row->count_offset;
    ort_short_text option = ort_option_spelling(row);
    switch (row->type) {
    case ORTHANT_OPTION_LIST: return ort_options_append(options, field, count, &value, sizeof value, err);
    case ORTHANT_OPTION_COUNT: return ort_parse_count(option.text, value, row->most, field, err);
    case ORTHANT_OPTION_SIZE: return ort_parse_size(option.text, value, field, err);
    case ORTHANT_OPTION_DURATION: return parse_duration(option.text, value, field, err);
    case ORTHANT_OPTION_AMOUNT: return ort_parse_amount(option.text, value, field, err);
    case ORTHANT_OPTION_TEXT: *(const char **)field = value; break;
    default: *(bool *)field = true;
    }
    return ORTHANT_OK;
}

static const char *keep(ort_options *options, const char *text) {
    return text ? ort_arena_text(&options->arena, text, strlen(text)) : NULL;
}

ort_status ort_options_store(ort_options *options, const char *name, const char *value, ort_error *err) {
    const ort_option_spec *row = ort_option_named(name);
    if (row && row->offset >= offsetof(ort_options, command) && !options->is_for_command) row = NULL;
    bool describes_abstract = ort_option_for(ORTHANT_FOR_KINDS, name);
    if (!row || (row->type == ORTHANT_OPTION_FLAG) != !value)
        return describes_abstract ? ort_fail(err, ORTHANT_INVALID, "--%s takes %s value", name, value ? "no" : "a")
                                  : ort_fail(err, ORTHANT_INVALID, "there is no option '%s' that takes %s value", name,
                                             value ? "a" : "no");
    ort_given_option given = {keep(options, name), keep(options, value)};
    if (!given.name || (value && !given.value)) return ort_no_memory(err);
    /* After --abstract, an option that a build has too is the abstract's. */
    bool skips_build = (describes_abstract || strcmp(name, "columns") == 0) && ort_times_given(options, "abstract");
    for (; row->line; row++)
        if (row->type && ort_option_is(row, name) && !(skips_build && row->commands & ORTHANT_FOR_BUILD))
            ORTHANT_TRY(fill_field(options, row, given.value, err));
    return ort_options_append(options, &options->given, &options->given_count, &given, sizeof given, err);
}
