#include "admin/gc.h"

#include <inttypes.h>

#include "cli/cli.h"

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char *location = arguments->operands.items[0];
    ort_gc_options options = arguments->options->command.gc;
    ORTHANT_TRY(ort_expect_operands(arguments, 1, 1, "give one dataset: orthant gc DATASET", err));
    ort_gc_outcome done;
    ort_catch_interrupts();
    ORTHANT_TRY(ort_gc(location, &options, &done, err));
    printf("objects %s: %" PRIu64 " (%s); versions kept: %" PRIu64 " to %" PRIu64 "\n",
           options.dry_run ? "that would be removed" : "removed", done.removed,
           ort_format_bytes(done.removed_bytes).text, done.oldest_version, done.newest_version);
    if (done.unused_on_tape && !options.is_sole_user_of_archive)
        printf("unused packs left on tape, as a backup of the dataset may name them: %" PRIu64
               " (%s); if none does, --sole-owner removes them\n",
               done.unused_on_tape, ort_format_bytes(done.tape_bytes).text);
    else if (done.unused_on_tape)
        printf("packs %s from tape: %" PRIu64 " (%s)\n", options.dry_run ? "that would be removed" : "removed",
               done.unused_on_tape, ort_format_bytes(done.tape_bytes).text);
    if (done.waiting_versions)
        printf("retired versions that a reader may still have open: %" PRIu64 "\n", done.waiting_versions);
    if (done.spared)
        printf("unused objects that a writer may still need: %" PRIu64 " (%s)\n", done.spared,
               ort_format_bytes(done.spared_bytes).text);
    if (done.waiting_versions || done.spared) puts("a gc after the grace period will remove those");
    return ORTHANT_OK;
}

const ort_command ort_gc_command = {
    "gc",
    "free the space of old versions, and of writes that never finished",
    "Usage: orthant gc DATASET [OPTIONS]\n\n",
    run,
    ORTHANT_FOR_GC,
};
