#include "admin/archive.h"

#include <inttypes.h>

#include "cli/cli.h"

enum { DRY_RUN = ORTHANT_FIRST_OPTION, TAKE_OVER };

static ort_status run(const ort_arguments *arguments, ort_error *err) {
    const char *operands[2] = {0};
    size_t given = 0;
    for (size_t i = 0; i < arguments->count; i++) given += arguments->items[i].option == ORTHANT_OPERAND;
    ORTHANT_TRY(ort_take_operands(arguments, operands, given == 1 ? 1 : 2,
                                  "give a dataset and its archive: orthant archive DATASET [ARCHIVE]", err));
    ort_archive_options options = {operands[1], ort_option_text(arguments, DRY_RUN),
                                   ort_option_text(arguments, TAKE_OVER)};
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
    "Run again, it goes on where it stopped, or adds the packs of new versions; ARCHIVE may then be left out.\n\n"
    "  --dry-run           say what would be archived, and change nothing\n"
    "  --take-over         make the archive this dataset's, after the dataset has moved\n",
    (const struct option[]){{"dry-run", no_argument, NULL, DRY_RUN}, {"take-over", no_argument, NULL, TAKE_OVER}, {0}},
    "",
    run,
};
