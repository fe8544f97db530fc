/* The help, the manual page and the shell's completion, all made from the table of options. */
#include <string.h>

#include "cli/cli.h"

/* The options of the kinds of abstract are described only under `abstract`, though other commands take them too. */
static bool is_shown(const ort_option_spec *row, uint32_t commands) {
    if (!(commands & ORTHANT_FOR_ABSTRACT)) commands &= ~(uint32_t)ORTHANT_FOR_KINDS;
    bool is_bare_option = *row->line == ' ' && !strchr(row->line + strspn(row->line, " "), ' ');
    return row->commands & commands && !is_bare_option;
}

void ort_write_help(const ort_command *command, FILE *file) {
    fputs(command->usage, file);
    for (const ort_option_spec *row = ort_option_table; row->line; row++)
        if (is_shown(row, command->takes | ORTHANT_FOR_ALL)) fprintf(file, "%s\n", row->line);
}

static void write_roff(const char *text, size_t size, FILE *file) {
    fputs("\\&", file); /* so that a dot or a quote at the start is text */
    for (size_t i = 0; i < size; i++) {
        const char *escape = text[i] == '-' ? "\\-" : text[i] == '\\' ? "\\e" : text[i] == '\'' ? "\\(aq" : NULL;
        if (escape) fputs(escape, file);
        else fputc(text[i], file);
    }
    fputc('\n', file);
}

/* The help's lines are usages, options, or prose. An option's value is in capitals, or lists its choices. */
static void write_help_line(const char *line, size_t size, FILE *file) {
    size_t indent = strspn(line, " "), lead = strncmp(line, "Usage: ", strlen("Usage: ")) ? indent : strlen("Usage: ");
    if (lead && strncmp(line + lead, "orthant ", strlen("orthant ")) == 0) {
        fputs(".br\n.B\n", file);
        write_roff(line + lead, size - lead, file);
    } else if (indent && line[indent] == '-') {
        size_t end = indent + strcspn(line + indent, " \n");
        if (line[end] == ' ' && line[end + 1] != ' ') end += 1 + strcspn(line + end + 1, " \n");
        fputs(".TP\n.B\n", file);
        write_roff(line + indent, end - indent, file);
        end += strspn(line + end, " ");
        write_roff(line + end, size - end, file);
    } else if (size) {
        write_roff(line + indent, size - indent, file);
    }
}

static void write_help(const char *help, FILE *file) {
    for (const char *line = help; *line;) {
        size_t size = strcspn(line, "\n");
        if (size && *line != ' ' && (line <= help + 1 || line[-2] == '\n')) fputs(".PP\n", file);
        write_help_line(line, size, file);
        line += size + (line[size] != 0);
    }
}

void ort_write_manual(const ort_command *const *commands, size_t count, FILE *file) {
    fputs(".TH ORTHANT 1 \"\" \"orthant " ORTHANT_VERSION "\"\n"
          ".SH NAME\northant \\- store and query physics events and climate grids\n"
          ".SH SYNOPSIS\n.B orthant\n.I COMMAND\n.RI [ ARGUMENTS ]\n"
          ".SH DESCRIPTION\nOrthant keeps event tables and grids as datasets, and answers queries on them.\n"
          "A query is the body of a Python loop over events or cells.\n"
          "Every command takes \\fB\\-\\-threads\\fR \\fIN\\fR (default: one for each core) and \\fB\\-\\-help\\fR.\n"
          ".SH COMMANDS\n",
          file);
    for (size_t i = 0; i < count; i++) {
        fputs(".SS\n", file);
        ort_error title;
        ort_error_set(&title, "%s: %s", commands[i]->name, commands[i]->summary);
        write_roff(title.message, strlen(title.message), file);
        write_help(commands[i]->usage, file);
        for (const ort_option_spec *row = ort_option_table; row->line; row++)
            if (is_shown(row, commands[i]->takes)) write_help(row->line, file);
    }
    fputs(".SH EXIT STATUS\n0 for success, 1 for a failure, 2 for a wrong command or query.\n", file);
}

void ort_write_completion(const ort_command *const *commands, size_t count, FILE *file) {
    fputs(
        "_orthant() {\n    local word=${COMP_WORDS[COMP_CWORD]} choices=\n    case $COMP_CWORD:${COMP_WORDS[1]}:$word in\n"
        "    1:*) choices='--help --version",
        file);
    for (size_t i = 0; i < count; i++) fprintf(file, " %s", commands[i]->name);
    for (size_t i = 0; i < count; i++) {
        fprintf(file, "' ;;\n    *:%s:-*) choices='--help --threads", commands[i]->name);
        for (const ort_option_spec *row = ort_option_table; row->line; row++) {
            ort_short_text option = ort_option_spelling(row);
            if (row->commands & commands[i]->takes && option.text[1] == '-') fprintf(file, " %s", option.text);
        }
    }
    fputs("' ;;\n    esac\n    COMPREPLY=($(compgen -W \"$choices\" -- \"$word\"))\n}\n"
          "complete -o default -F _orthant orthant\n",
          file);
}
