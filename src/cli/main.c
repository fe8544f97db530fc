#include <errno.h>
#include <signal.h>
#include <string.h>

#include "base/threads.h"
#include "cli/cli.h"

static const ort_command *const commands[] = {
    &ort_build_command,  &ort_query_command,    &ort_info_command,   &ort_subset_command, &ort_composite_command,
    &ort_define_command, &ort_abstract_command, &ort_find_command,   &ort_drop_command,   &ort_reorganize_command,
    &ort_log_command,    &ort_copy_command,     &ort_verify_command, &ort_gc_command,     &ort_archive_command,
    &ort_serve_command,  &ort_cluster_command};

void ort_say(const char *message) {
    ort_buffer text = {0};
    for (const char *line = message; *line;) {
        size_t size = strcspn(line, "\n");
        ort_format_printable(&text, line, size);
        ort_buffer_print(&text, "\n");
        line += size + (line[size] != 0);
    }
    fprintf(stderr, "orthant: %s", text.failed || !text.size ? "out of memory\n" : (const char *)text.bytes);
    ort_buffer_free(&text);
}

void ort_say_warning(void *unused, const char *message) {
    (void)unused;
    ort_error text;
    ort_error_set(&text, "warning: %s", message);
    ort_say(text.message);
}

static void on_signal(int number) {
    (void)number;
    ort_interrupt();
}

void ort_catch_interrupts(void) {
    struct sigaction once = {.sa_handler = on_signal, .sa_flags = (int)SA_RESETHAND};
    sigaction(SIGINT, &once, NULL);
    sigaction(SIGTERM, &once, NULL);
    /* A closed terminal sends SIGHUP twice, so that handler stays. Under nohup the signal stays ignored. */
    struct sigaction before;
    if (sigaction(SIGHUP, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &(struct sigaction){.sa_handler = on_signal}, NULL);
}

static void write_usage(FILE *file) {
    fputs("Usage: orthant COMMAND [ARGUMENTS]\n\n", file);
    for (size_t i = 0; i < ORTHANT_COUNT(commands); i++)
        fprintf(file, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'orthant COMMAND --help' describes one; 'orthant --version' gives the version.\n", file);
}

static ort_status run_command(const ort_command *command, int argc, char **argv, ort_error *err) {
    ort_arguments arguments;
    ort_status status = ort_parse_arguments(command, argc, argv, &arguments, err);
    if (status == ORTHANT_OK && arguments.help) ort_write_help(command, stdout);
    else if (status == ORTHANT_OK) status = command->run(&arguments, err);
    ort_arguments_free(&arguments);
    return status;
}

static ort_status run(int argc, char **argv, ort_error *err) {
    for (size_t i = 0; i < ORTHANT_COUNT(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0) return run_command(commands[i], argc - 1, argv + 1, err);
    if (strcmp(argv[1], "--version") == 0) puts("orthant " ORTHANT_VERSION);
    else if (strcmp(argv[1], "--manual") == 0) ort_write_manual(commands, ORTHANT_COUNT(commands), stdout);
    else if (strcmp(argv[1], "--completion") == 0) ort_write_completion(commands, ORTHANT_COUNT(commands), stdout);
    else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0)
        write_usage(stdout);
    else return ort_fail(err, ORTHANT_INVALID, "unknown command '%s'; see 'orthant --help'", argv[1]);
    return ORTHANT_OK;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        write_usage(stderr);
        return 2;
    }
    ort_error err;
    ort_status status = run(argc, argv, &err);
    if (status == ORTHANT_OK && (fflush(stdout) != 0 || ferror(stdout)))
        status = ort_fail(&err, ORTHANT_IO, "cannot write the output: %s", strerror(errno));
    if (status == ORTHANT_OK) return 0;
    ort_say(err.message);
    return status == ORTHANT_INVALID ? 2 : 1;
}
