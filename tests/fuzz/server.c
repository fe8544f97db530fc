/* The data server's routes, without a socket. The input is a path, and then lines of "NAME VALUE", which serve as
 * headers and as parameters. */
#include <string.h>
#include <sys/stat.h>

#include "image.h"
#include "samples.h"
#include "server/routes.h"

enum { MOST_FIELDS = 8 };

typedef struct fields {
    const char *names[MOST_FIELDS], *values[MOST_FIELDS];
    size_t count;
} fields;

static ort_server_site sites[2];
static sem_t turns;

static const char *field_of(const ort_server_request *request, const char *name) {
    const fields *given = request->connection;
    for (size_t i = 0; i < given->count; i++)
        if (strcmp(given->names[i], name) == 0) return given->values[i];
    return NULL;
}

static void serve(const char *folder, const char *as) {
    ort_buffer image = {0};
    fuzz_pack(folder, &image);
    fuzz_unpack(ort_cursor_over(&image), as);
    ort_buffer_free(&image);
}

static void sow(void) {
    static const char *const requests[] = {
        "/",
        "/\nformat json",
        "/e",
        "/g@1/\nformat json",
        "/g#a.1/",
        "/e/head",
        "/e/0000000000000003.pack\nRange bytes=4-19\nIf-Range \"0000000000000003.pack\"",
        "/g/0000000000000002.index\nRange bytes=-9\nIf-None-Match \"x\"",
        "/e/stripe.npy\ncolumn Jet_pt\npart lengths\nlevel 0\nstripe 0",
        "/e/stripe.npy\ncolumn tag",
        "/g/stripe.npy\ncolumn tas\npart missing",
        "/../outside/head",
    };
    FUZZ_REQUIRE(mkdir("site", 0777) == 0 && sem_init(&turns, 0, 1) == 0);
    FUZZ_MUST(fuzz_write_events("outside", false));
    FUZZ_MUST(fuzz_write_grid("grid", false));
    fuzz_add_abstract("grid", "a", (const char *[]){"pyramid", NULL, NULL});
    serve("outside", "site/e");
    serve("grid", "site/g");
    FUZZ_MUST(ort_site_open(&sites[0], "site", &fuzz_error));
    FUZZ_MUST(ort_site_open(&sites[1], "site/e", &fuzz_error));
    for (unsigned i = 0; i < 2 * ORTHANT_COUNT(requests); i++) fuzz_seed_text(i % 2, requests[i / 2]);
}

static void run(ort_cursor input) {
    const ort_server_site *site = &sites[ort_cursor_byte(&input) % ORTHANT_COUNT(sites)];
    char *lines = fuzz_text_of(input);
    fields given = {0};
    ort_server_request request = {strsep(&lines, "\n"), field_of, field_of, &given};
    for (char *line; given.count < MOST_FIELDS && (line = strsep(&lines, "\n")); given.values[given.count++] = line)
        given.names[given.count] = strsep(&line, " ");
    ort_reply reply = {0};
    ort_status status = ort_route(site, &turns, &request, &reply, &fuzz_error);
    /* Anything else would be blamed on the store. */
    FUZZ_REQUIRE(status == ORTHANT_OK || status == ORTHANT_INVALID || status == ORTHANT_NOT_FOUND);
    FUZZ_REQUIRE(status != ORTHANT_OK || strncmp(reply.key.text, "..", strlen("..")) != 0);
    FUZZ_REQUIRE(!reply.headers.size || !memchr(reply.headers.bytes, '\r', reply.headers.size));
    ort_reply_free(&reply);
}

const fuzz_target fuzz_server = {"server", sow, run, 1000, true};
