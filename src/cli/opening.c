#include "cli/opening.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/limits.h"
#include "ingest/open.h"

static const char clear_line[] = "\r\033[K";

static void show_progress(void *context, const ort_build_progress *progress) {
    (void)context;
    fputs(clear_line, stderr);
    if (progress->done < 1) fprintf(stderr, "Reading the files: %.0f%%\r", 100 * progress->done);
}

static void show_message(void *context, const char *message) {
    (void)context;
    if (isatty(STDERR_FILENO)) fputs(clear_line, stderr);
    ort_say(message);
}

ort_status ort_open_operands(const char *const *locations, size_t count, const char *tree, int threads,
                             ort_dataset **out, ort_error *err) {
    ort_open_options options = {tree, threads, isatty(STDERR_FILENO) ? show_progress : NULL, show_message};
    return ort_open_any(locations, count, &options, out, err);
}

/* One byte past the limit is enough for the compiler to refuse it. */
ort_status ort_read_script(const char *path, ort_buffer *out, ort_error *err) {
    char *text = ort_buffer_reset(out, ORTHANT_MAX_QUERY_BYTES + 2);
    if (!text) return ort_no_memory(err);
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    size_t size = file ? fread(text, 1, ORTHANT_MAX_QUERY_BYTES + 1, file) : 0;
    int problem = !file || ferror(file) ? errno : 0;
    if (file) fclose(file);
    if (problem)
        return ort_fail(err, ORTHANT_INVALID, "cannot read the query '%s': %s%s", path, strerror(problem),
                        strchr(path, '(') ? "; code goes after -e" : "");
    text[size] = 0;
    if (strlen(text) < size)
        return ort_fail(err, ORTHANT_INVALID,
                        "'%s' holds a NUL at byte %zu, as UTF-16 and binary files do; save the query as UTF-8", path,
                        strlen(text));
    return ORTHANT_OK;
}
