#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/opening.h"
#include "dataset/dataset.h"

/* What getopt returns: OPERAND, a letter, or FIRST_ROW plus the number of a row in the table. */
enum { OPERAND = 1, FIRST_ROW = 256, MOST_OPTIONS = 128 };

ort_status ort_expect_operands(const ort_arguments *arguments, size_t least, size_t most, const char *usage,
                               ort_error *err) {
    size_t count = arguments->operands.count;
    return count >= least && count <= most ? ORTHANT_OK : ort_fail(err, ORTHANT_INVALID, "%s", usage);
}

ort_status ort_open_other(ort_options *options, const char *what, const char *text, ort_error *err) {
    const unsigned char *start = (const unsigned char *)text;
    size_t size = 0;
    while (isalnum(start[size]) || start[size] == '_' || start[size] >= 0x80) size++;
    if (!size || isdigit(*start) || start[size] != '=' || !start[size + 1])
        return ort_fail(err, ORTHANT_INVALID, "%s takes NAME=DATASET, such as clim=normals.ort, not '%s'", what, text);
    ort_dataset *grid;
    ORTHANT_TRY(ort_open_operands(&(const char *){text + size + 1}, 1, NULL, 0, &grid, err));
    const char *name = ort_arena_text(&options->arena, text, size);
    ort_status status = name ? ort_options_with(options, name, grid, err) : ort_no_memory(err);
    if (status != ORTHANT_OK) ort_dataset_close(grid);
    return status;
}

static ort_status add_query_file(ort_options *options, const char *path, ort_error *err) {
    ort_buffer script = {0};
    ort_status status = ort_read_script(path, &script, err);
    if (status == ORTHANT_OK) status = ort_options_set(options, "script-name", path, err);
    if (status == ORTHANT_OK) status = ort_options_set(options, "workload", (const char *)script.bytes, err);
    ort_buffer_free(&script);
    return status;
}

ort_status ort_workload_finish(const ort_arguments *arguments, ort_build_options *build, ort_error *err) {
    const ort_query_options *all = ort_query_options_in(arguments);
    size_t settings = all->setting_count; /* those of abstracts come last */
    for (size_t i = 0; i < build->abstracts.count; i++)
        settings -= json_array_size(json_object_get(build->abstracts.items[i].options, "set"));
    if (!build->workload.count && (all->other_count || settings))
        return ort_fail(err, ORTHANT_INVALID, "%s is for the queries of a --workload, and there are none",
                        all->other_count ? "--with" : "--set");
    for (size_t i = 0; i < build->workload.count; i++) {
        build->workload.queries[i].options.settings = all->settings;
        build->workload.queries[i].options.setting_count = settings;
    }
    build->workload.report = stdout;
    return ORTHANT_OK;
}

/* An operand has no name. Those after --friend or --workload, up to the next option, are more files for it. */
static ort_status take_all(ort_arguments *out, const ort_given_option *words, size_t count, ort_error *err) {
    const char *last = "";
    for (const ort_given_option *word = words; word < words + count; word++) {
        if (word->name && strcmp(word->name, "threads") != 0) last = word->name;
        if (strcmp(word->name ? word->name : last, "workload") == 0)
            ORTHANT_TRY(add_query_file(out->options, word->value, err));
        else if (word->name || strcmp(last, "friend") == 0)
            ORTHANT_TRY(ort_options_set(out->options, word->name ? word->name : "friend-file", word->value, err));
        else out->operands.items[out->operands.count++] = word->value;
    }
    const ort_words *with = &out->options->command.with;
    for (size_t i = 0; i < with->count; i++) ORTHANT_TRY(ort_open_other(out->options, "--with", with->items[i], err));
    return ORTHANT_OK;
}

/* `words` has room for all the arguments. Nothing is set until all are read, since --help may come last. */
static ort_status parse(const ort_command *command, int argc, char **argv, ort_given_option *words, ort_arguments *out,
                        ort_error *err) {
    struct option known[MOST_OPTIONS] = {{"help", no_argument, NULL, 'h'}}, *next = known + 1;
    ort_short_text spellings[MOST_OPTIONS];
    for (const ort_option_spec *row = ort_option_table; row->line; row++) {
        ort_short_text *spelling = &spellings[next - known];
        *spelling = ort_option_spelling(row);
        if (!(row->commands & (command->takes | ORTHANT_FOR_ALL)) || strncmp(spelling->text, "--", 2) != 0) continue;
        const ort_option_spec *typed = ort_option_named(spelling->text + 2);
        *next++ = (struct option){spelling->text + 2, typed->type != ORTHANT_OPTION_FLAG, NULL,
                                  FIRST_ROW + (int)(typed - ort_option_table)};
    }
    const char *letters = ort_option_for(command->takes, "e") ? "-:he:" : "-:h";
    size_t count = 0;
    for (int option, word = 1, which = 0; (option = getopt_long(argc, argv, letters, known, &which)) != -1;
         word = optind) {
        if (option == '?')
            return ort_fail(err, ORTHANT_INVALID, "unknown option '%s'; see 'orthant %s --help'", argv[word],
                            command->name);
        if (option == ':') return ort_fail(err, ORTHANT_INVALID, "%s needs a value", argv[word]);
        const char *name = option == OPERAND ? NULL : option == 'e' ? "e" : known[which].name;
        if (option == 'h') out->help = true;
        else words[count++] = (ort_given_option){name, optarg};
    }
    while (optind < argc) words[count++] = (ort_given_option){NULL, argv[optind++]};
    return out->help ? ORTHANT_OK : take_all(out, words, count, err);
}

ort_status ort_parse_arguments(const ort_command *command, int argc, char **argv, ort_arguments *out, ort_error *err) {
    *out = (ort_arguments){ort_options_new(), {calloc((size_t)argc + 1, sizeof *out->operands.items)}};
    if (!out->options || !out->operands.items) return ort_no_memory(err);
    out->options->is_for_command = true;
    ort_options_on_message(out->options, ort_say_warning, NULL);
    ort_given_option *words = calloc((size_t)argc, sizeof *words);
    ort_status status = words ? parse(command, argc, argv, words, out, err) : ort_no_memory(err);
    free(words);
    return status;
}

void ort_arguments_free(ort_arguments *arguments) {
    for (size_t i = 0; arguments->options && i < ort_query_options_in(arguments)->other_count; i++)
        ort_dataset_close(ort_query_options_in(arguments)->others[i].dataset);
    ort_options_free(arguments->options);
    free(arguments->operands.items);
}
