#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "abstracts/kind.h"
#include "base/format.h"
#include "base/limits.h"
#include "cli/cli.h"

enum { MOST_OPTIONS = 128, THREADS = 2 };

ort_status ort_parse_duration(const char *option, const char *text, uint64_t *out, ort_error *err) {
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

ort_status ort_take_operands(const ort_arguments *arguments, const char **out, size_t count, const char *usage,
                             ort_error *err) {
    size_t found = 0;
    for (size_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].option == ORTHANT_OPERAND && found++ < count) out[found - 1] = arguments->items[i].text;
    return found == count ? ORTHANT_OK : ort_fail(err, ORTHANT_INVALID, "%s", usage);
}

const char *ort_option_text(const ort_arguments *arguments, int option) {
    for (size_t i = arguments->count; i--;)
        if (arguments->items[i].option == option) return arguments->items[i].text ? arguments->items[i].text : "";
    return NULL;
}

static void add_abstract_flags(struct option *options) {
    for (const ort_abstract_kind *const *kind = ort_abstract_kinds; *kind; kind++)
        for (const ort_abstract_flag *flag = (*kind)->flags; flag->name; flag++) {
            struct option *place = options;
            while (place->name && strcmp(place->name, flag->name) != 0) place++;
            if (!place->name)
                *place = (struct option){flag->name, flag->form == ORTHANT_FLAG_ALONE ? no_argument : required_argument,
                                         NULL, ORTHANT_ABSTRACT_OPTION};
        }
}

ort_status ort_parse_arguments(const ort_command *command, int argc, char **argv, ort_arguments *out, ort_error *err) {
    struct option options[MOST_OPTIONS] = {{"threads", required_argument, NULL, THREADS},
                                           {"help", no_argument, NULL, 'h'}};
    for (size_t i = 0; command->options[i].name; i++) options[i + 2] = command->options[i];
    if (command->makes_abstracts) add_abstract_flags(options);
    char letters[MOST_OPTIONS];
    snprintf(letters, sizeof letters, "-:h%s", command->short_options);
    if (!(out->items = calloc((size_t)argc, sizeof *out->items))) return ort_no_memory(err);
    for (int option, word = 1, which = 0; (option = getopt_long(argc, argv, letters, options, &which)) != -1;
         word = optind) {
        uint64_t threads;
        if (option == '?')
            return ort_fail(err, ORTHANT_INVALID, "unknown option '%s'; see 'orthant %s --help'", argv[word],
                            command->name);
        if (option == ':') return ort_fail(err, ORTHANT_INVALID, "%s needs a value", argv[word]);
        if (option == THREADS) {
            ORTHANT_TRY(ort_parse_count("--threads", optarg, ORTHANT_MAX_THREADS, &threads, err));
            out->threads = (int)threads;
        } else if (option == 'h') {
            out->help = true;
        } else {
            out->items[out->count++] =
                (ort_argument){option, optarg, option >= ORTHANT_FIRST_OPTION ? options[which].name : NULL};
        }
    }
    while (optind < argc) out->items[out->count++] = (ort_argument){ORTHANT_OPERAND, argv[optind++]};
    return ORTHANT_OK;
}
