#include "admin/archive.h"

#include <inttypes.h>

#include "cli/cli.h"

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    ORTHANT_TRY(
        ort_expect_operands(arguments, 1, 2, "give a dataset and its archive: orthant archive DATASET [ARCHIVE]", err));
    const char *const *operands = arguments->operands.items;
    ort_archive_options options = arguments->options->command.archive;
    options.location = operands[1];
    ort_archive_outcome done;
    ort_catch_interrupts();
    ORTHANT_TRY(ort_archive_dataset(operands[0], &options, &done, err));
    printf("packs %s: %" PRIu64 " (%s)", options.dry_run ? "that would be archived" : "archived", done.packs,
           ort_format_bytes(done.bytes).text);
    if (done.kept_bytes) printf("; of them, kept on disk too: %s", ort_format_bytes(done.kept_bytes).text);
    printf("; on tape in all: %" PRIu64 "\n", done.all_packs);
    return ORTHANT_OK;
}

const ort_command ort_archive_command = {
    "archive",
    "move a dataset's packs to tape, and keep its indexes and abstracts on disk",
    "Usage: orthant archive DATASET [ARCHIVE] [OPTIONS]\n\n"
    "ARCHIVE is s3://BUCKET/PATH for Glacier, or a folder that the command in ORTHANT_TAPE_COMMAND keeps on tape.\n"
    "Run again, it goes on where it stopped, or adds the packs of new versions; ARCHIVE may then be left out.\n\n",
    run,
    ORTHANT_FOR_ARCHIVE,
};
