#include "admin/gc.h"

#include <inttypes.h>

#include "cli/cli.h"

enum { KEEP = ORTHANT_FIRST_OPTION, GRACE, DRY_RUN, SOLE_OWNER, TAKE_OVER };

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char *location, *keep = ort_option_text(arguments, KEEP), *grace = ort_option_text(arguments, GRACE);
    ort_gc_options options = {.dry_run = ort_option_text(arguments, DRY_RUN),
                              .is_sole_user_of_archive = ort_option_text(arguments, SOLE_OWNER),
                              .takes_over = ort_option_text(arguments, TAKE_OVER)};
    ORTHANT_TRY(ort_take_operands(arguments, &location, 1, "give one dataset: orthant gc DATASET", err));
    if (keep) ORTHANT_TRY(ort_parse_count("--keep", keep, INT64_MAX, &options.keep, err));
    ORTHANT_TRY(ort_parse_duration("--grace", grace ? grace : "1d", &options.grace, err));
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
    "Usage: orthant gc DATASET [OPTIONS]\n\n"
    "  --keep N            keep only the newest N versions (default: all)\n"
    "  --grace TIME        spare what a reader or writer that began this long ago may need (default: 1d)\n"
    "  --dry-run           say what would be removed, and change nothing\n"
    "  --sole-owner        also remove unused packs from tape: no backup or other copy uses this archive\n"
    "  --take-over         no other gc of this dataset is running: forget those that were killed elsewhere\n",
    (const struct option[]){{"keep", required_argument, NULL, KEEP},
                            {"grace", required_argument, NULL, GRACE},
                            {"dry-run", no_argument, NULL, DRY_RUN},
                            {"sole-owner", no_argument, NULL, SOLE_OWNER},
                            {"take-over", no_argument, NULL, TAKE_OVER},
                            {0}},
    "",
    run,
};
