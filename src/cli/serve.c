#include <ctype.h>
#include <errno.h>
#include <signal.h>
#include <string.h>

#include "cli/cli.h"
#include "server/server.h"
#include "store/url.h"

enum { LONGEST_TOKEN = 1024, LONGEST_TIMEOUT_SECONDS = 86400 };

/* From a file, since every user of a machine can see a command's arguments. */
static ort_status read_token(const char *path, char text[LONGEST_TOKEN + 1], const char **token, ort_error *err) {
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    FILE *file = fopen(path, "re");
    if (!file) return ort_fail(err, ORTHANT_INVALID, "cannot read the file of --token-file: %s", strerror(errno));
    size_t size = fread(text, 1, LONGEST_TOKEN + 1, file);
    fclose(file);
    while (size && size <= LONGEST_TOKEN && isspace((uint8_t)text[size - 1])) size--;
    text[ORTHANT_MIN(size, (size_t)LONGEST_TOKEN)] = 0;
    *token = text + strspn(text, byte_order_mark);
    if (strlen(text) == size && ort_is_token(*token)) return ORTHANT_OK;
    return ort_fail(err, ORTHANT_INVALID, "'%s' must hold one word of 1 to %d visible ASCII characters", path,
                    LONGEST_TOKEN);
}

static void announce(const char *url) {
    printf("Serving at %s/\n", url);
    fflush(stdout);
}

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ORTHANT_TRY(ort_expect_operands(arguments, 1, 1, "give one location: orthant serve LOCATION", err));
    const ort_command_options *given = &arguments->options->command;
    uint64_t seconds = given->timeout / 1000;
    if (seconds < 1 || seconds > LONGEST_TIMEOUT_SECONDS)
        return ort_fail(err, ORTHANT_INVALID, "--timeout must be from 1s to 1d");
    ort_server_options options = {
        given->bind, (unsigned)given->port, NULL, (unsigned)seconds, ort_query_options_in(arguments)->threads, announce,
        ort_say};
    char token[LONGEST_TOKEN + 1];
    if (given->token_file) ORTHANT_TRY(read_token(given->token_file, token, &options.token, err));
    signal(SIGPIPE, SIG_IGN);
    ort_catch_interrupts();
    return ort_serve(arguments->operands.items[0], &options, err);
}

const ort_command ort_serve_command = {
    "serve",
    "serve datasets over HTTP, for reading",
    "Usage: orthant serve LOCATION [OPTIONS]\n\n"
    "LOCATION is a dataset, or holds datasets: a directory, sqlite:FILE, s3://BUCKET/PATH or redis://HOST.\n\n",
    run,
    ORTHANT_FOR_SERVE,
};
