#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/format.h"
#include "base/threads.h"
#include "store/tape/state.h"

/* Try a recall twice, since a request that another job began may have been cancelled or have expired. */
enum { MOST_FAILURES = 2, NAP_MILLISECONDS = 10, TAPES_SHOWN = 20 };

static size_t active_count(const ort_archive *self) { return self->active.size / sizeof(void *); }
static ort_taped **active_packs(const ort_archive *self) { return (ort_taped **)self->active.bytes; }
static ort_taped *pack_at(const ort_buffer *files, size_t i) { return ort_tape_file_at(files, i)->context; }
static void add_pack(ort_buffer *files, ort_taped *pack) { ort_tape_file_add(files, pack->facts.object, pack); }

void ort_recall_want(ort_taped *pack) {
    pack->wants++;
    if (!pack->is_listed) ort_buffer_add(&pack->archive->active, (void *)&pack, sizeof(void *));
    pack->is_listed = true;
}

static ort_status open_ledger(ort_archive *self, ort_error *err) {
    const ort_archived_pack *unused;
    ORTHANT_TRY(ort_archive_look_up(self, 0, &unused, err));
    const char *location = self->catalogue.location;
    return self->ledger.fd < 0 && ort_is_archive_folder(location) ? ort_ledger_open(location, &self->ledger, err)
                                                                  : ORTHANT_OK;
}

/* Opens the driver only when needed: cluster workers need no tape command while the coordinator recalls for them. */
static ort_status open_driver(ort_archive *self, ort_error *err) {
    ORTHANT_TRY(open_ledger(self, err));
    return self->driver ? ORTHANT_OK : ort_tape_driver_open(self->catalogue.location, &self->driver, err);
}

static ort_status call(ort_archive *self, ort_tape_verb verb, const ort_buffer *files, ort_stage_id *id,
                       ort_error *err) {
    if (files->size) ORTHANT_TRY(open_driver(self, err));
    return ort_tape_call(self->driver, verb, files, id, err);
}

static void sort_files(ort_buffer *files, int (*order)(const void *, const void *)) {
    if (files->size) qsort(files->bytes, ort_tape_file_count(files), sizeof(ort_tape_file), order);
}

/* Where the driver does not tell, the order of writing is the best guess. */
static int in_tape_order(const void *a, const void *b) {
    const ort_tape_file *left = a, *right = b;
    int tapes = strcmp(left->tape, right->tape);
    if (tapes || left->position != right->position) return tapes ? tapes : left->position < right->position ? -1 : 1;
    uint64_t first = ((const ort_taped *)left->context)->facts.sequence;
    uint64_t second = ((const ort_taped *)right->context)->facts.sequence;
    return (first > second) - (first < second);
}

static int by_stage(const void *a, const void *b) {
    const ort_taped *left = ((const ort_tape_file *)a)->context, *right = ((const ort_tape_file *)b)->context;
    int stages = strcmp(left->id.text, right->id.text);
    return stages ? stages : in_tape_order(a, b);
}

/* The files from `first` that have its stage, in a buffer that only borrows them. */
static ort_buffer same_stage(const ort_buffer *files, size_t first) {
    size_t end = first + 1;
    while (end < ort_tape_file_count(files) && !strcmp(pack_at(files, end)->id.text, pack_at(files, first)->id.text))
        end++;
    return (ort_buffer){(uint8_t *)ort_tape_file_at(files, first), (end - first) * sizeof(ort_tape_file)};
}

static ort_status fail(const ort_taped *pack, ort_status status, const char *why, ort_error *err) {
    return ort_fail(err, status, "cannot recall '%s/%s': %s", pack->archive->catalogue.location,
                    ort_object_key(pack->facts.object).text, why);
}

static void note_arrival(ort_archive *self, ort_taped *pack) {
    ort_ledger_slot slot = ort_ledger_read(&self->ledger, &pack->facts);
    slot.has_arrived = true;
    ort_ledger_write(&self->ledger, &pack->facts, &slot);
    pack->phase = ORTHANT_ARRIVED;
    self->last_news = ort_seconds();
}

/* Records which located packs have arrived or are on their way, and leaves in `files` those that need a recall. */
static ort_status sort_out(ort_archive *self, ort_buffer *files, ort_error *err) {
    size_t count = ort_tape_file_count(files), left = 0;
    for (size_t i = 0; i < count; i++) {
        const ort_tape_file *file = ort_tape_file_at(files, i);
        ort_taped *pack = file->context;
        ort_ledger_slot slot = ort_ledger_read(&self->ledger, &pack->facts);
        bool is_coming = *slot.id.text && !slot.has_arrived && strcmp(slot.id.text, pack->id.text) != 0;
        if (ort_is_readable(file->state)) {
            note_arrival(self, pack);
        } else if (!ort_is_on_tape(file->state)) {
            return fail(pack, ORTHANT_NOT_FOUND, "the archive does not have it", err);
        } else if (is_coming || (file->state == ORTHANT_PACK_RECALLING && self->ledger.fd < 0)) {
            pack->id = slot.id;
            pack->phase = ORTHANT_AWAITED;
        } else {
            *ort_tape_file_at(files, left++) = *file;
        }
    }
    files->size = left * sizeof(ort_tape_file);
    return ORTHANT_OK;
}

/* Called with the ledger locked. A slot that says "arrived" is trusted only while another job holds it. */
static ort_status stage(ort_archive *self, ort_buffer *files, ort_error *err) {
    size_t count = ort_tape_file_count(files);
    files->size = 0;
    for (size_t i = 0; i < count; i++) {
        ort_taped *pack = pack_at(files, i);
        bool is_shared = ort_ledger_claim(&self->ledger, &pack->facts);
        pack->is_claimed = true;
        if (is_shared && !pack->failures && ort_ledger_read(&self->ledger, &pack->facts).has_arrived)
            pack->phase = ORTHANT_ARRIVED;
        else add_pack(files, pack);
    }
    ORTHANT_TRY(call(self, ORTHANT_TAPE_LOCATE, files, NULL, err));
    ORTHANT_TRY(sort_out(self, files, err));
    sort_files(files, in_tape_order);
    ort_ledger_slot slot = {0};
    ORTHANT_TRY(call(self, ORTHANT_TAPE_STAGE, files, &slot.id, err));
    for (size_t i = 0; i < ort_tape_file_count(files); i++) {
        ort_taped *pack = pack_at(files, i);
        ort_ledger_write(&self->ledger, &pack->facts, &slot);
        pack->id = slot.id;
        pack->phase = ORTHANT_AWAITED;
        self->store->packs_recalled += !pack->is_counted;
        pack->is_counted = true;
    }
    return ORTHANT_OK;
}

static ort_status list_wanted(const ort_archive *self, ort_recall_phase phase, ort_buffer *files, ort_error *err) {
    ORTHANT_TRY(ort_buffer_status(&self->active, err));
    for (size_t i = 0; i < active_count(self); i++)
        if (active_packs(self)[i]->wants && active_packs(self)[i]->phase == phase)
            add_pack(files, active_packs(self)[i]);
    return ort_buffer_status(files, err);
}

ort_status ort_recall_start(ort_archive *self, ort_error *err) {
    ort_buffer files = {0};
    ort_status status = list_wanted(self, ORTHANT_NOT_ASKED, &files, err);
    if (status == ORTHANT_OK && files.size && (status = open_ledger(self, err)) == ORTHANT_OK &&
        (status = ort_ledger_enter(&self->ledger, err)) == ORTHANT_OK) {
        status = stage(self, &files, err);
        ort_ledger_leave(&self->ledger);
        self->last_news = ort_seconds();
        self->next_poll = self->last_news + ort_tape_patience(0);
    }
    ort_buffer_free(&files);
    return status;
}

/* Releases the packs that are no longer wanted. Failures are ignored, since an unreleased pack expires anyway. */
static void release_done(ort_archive *self) {
    ort_error ignored;
    ort_buffer files = {0};
    size_t count = active_count(self), left = 0;
    if (!self->has_done) return;
    bool has_gate = ort_ledger_enter(&self->ledger, &ignored) == ORTHANT_OK;
    for (size_t i = 0; i < count; i++) {
        ort_taped *pack = active_packs(self)[i];
        if (pack->wants) {
            active_packs(self)[left++] = pack;
            continue;
        }
        bool is_last = pack->is_claimed && !ort_ledger_give_up(&self->ledger, &pack->facts) && has_gate;
        ort_buffer_free(&pack->hints);
        *pack = (ort_taped){self, pack->facts, .next = pack->next};
        if (!is_last || open_driver(self, &ignored) != ORTHANT_OK) continue;
        pack->id = ort_ledger_read(&self->ledger, &pack->facts).id;
        ort_ledger_write(&self->ledger, &pack->facts, &(ort_ledger_slot){0});
        if (*pack->id.text) add_pack(&files, pack);
    }
    self->active.size = left * sizeof(void *);
    self->has_done = false;
    sort_files(&files, by_stage);
    for (size_t first = 0; first < ort_tape_file_count(&files);) {
        ort_buffer some = same_stage(&files, first);
        if (call(self, ORTHANT_TAPE_RELEASE, &some, &pack_at(&some, 0)->id, &ignored) == ORTHANT_INTERRUPTED) break;
        first += ort_tape_file_count(&some);
    }
    for (size_t i = 0; i < ort_tape_file_count(&files); i++) pack_at(&files, i)->id = (ort_stage_id){0};
    if (has_gate) ort_ledger_leave(&self->ledger);
    ort_buffer_free(&files);
}

/* `files` are those of one stage. Those that have failed are left to be asked for again. */
static ort_status poll_stage(ort_archive *self, const ort_buffer *files, ort_error *err) {
    ort_status status = call(self, ORTHANT_TAPE_POLL, files, &pack_at(files, 0)->id, err);
    if (status != ORTHANT_OK && status != ORTHANT_IO) return status;
    ORTHANT_TRY(ort_ledger_enter(&self->ledger, err));
    const ort_taped *lost = NULL;
    for (size_t i = 0; i < ort_tape_file_count(files); i++) {
        ort_taped *pack = pack_at(files, i);
        ort_tape_state state = status == ORTHANT_OK ? ort_tape_file_at(files, i)->state : ORTHANT_PACK_FAILED;
        if (ort_is_readable(state)) note_arrival(self, pack);
        if (ort_is_readable(state) || state == ORTHANT_PACK_RECALLING) continue;
        pack->phase = ORTHANT_NOT_ASKED;
        if (++pack->failures >= MOST_FAILURES) lost = pack;
    }
    ort_ledger_leave(&self->ledger);
    return !lost ? ORTHANT_OK : status != ORTHANT_OK ? status : fail(lost, ORTHANT_IO, "the recall failed twice", err);
}

ort_status ort_recall_poll(ort_archive *self, ort_error *err) {
    release_done(self);
    double began = ort_seconds();
    if (began < self->next_poll) return ORTHANT_OK;
    ort_buffer files = {0};
    ort_status status = list_wanted(self, ORTHANT_AWAITED, &files, err);
    sort_files(&files, by_stage);
    for (size_t first = 0; status == ORTHANT_OK && first < ort_tape_file_count(&files);) {
        ort_buffer some = same_stage(&files, first);
        status = poll_stage(self, &some, err);
        first += ort_tape_file_count(&some);
    }
    ort_buffer_free(&files);
    double now = ort_seconds(); /* a poll that is slow is also rare */
    self->next_poll = now + ORTHANT_MAX(ort_tape_patience(now - self->last_news), 2 * (now - began));
    return status == ORTHANT_OK ? ort_recall_start(self, err) : status;
}

ort_status ort_recall_check(ort_taped *pack, ort_error *err) {
    ort_tape_file file = {pack->facts.object, pack};
    ORTHANT_TRY(call(pack->archive, ORTHANT_TAPE_LOCATE, &(ort_buffer){(uint8_t *)&file, sizeof file}, NULL, err));
    if (ort_is_readable(file.state)) return ORTHANT_OK;
    pack->phase = ORTHANT_NOT_ASKED;
    pack->failures = 1;
    return ORTHANT_OK;
}

void ort_recall_let_go(ort_archive *self) {
    for (size_t i = 0; i < active_count(self); i++) active_packs(self)[i]->wants = 0;
    self->has_done = active_count(self);
    release_done(self);
    memset(self->families, 0, sizeof self->families);
}

bool ort_tape_serves_a_task(const ort_store *store) { return store->archive && store->archive->task; }

const ort_archived_pack *ort_taped_facts(const ort_taped *pack) { return &pack->facts; }
bool ort_tape_is_ready(const ort_taped *pack) { return pack->phase == ORTHANT_ARRIVED; }

void ort_tape_want(ort_taped *pack) {
    pthread_mutex_lock(&pack->archive->lock);
    ort_recall_want(pack);
    pthread_mutex_unlock(&pack->archive->lock);
}

void ort_tape_done(ort_taped *pack) {
    pthread_mutex_lock(&pack->archive->lock);
    if (pack->wants && !--pack->wants) pack->archive->has_done = true;
    pthread_mutex_unlock(&pack->archive->lock);
}

ort_status ort_tape_want_ref(ort_store *store, const ort_ref *ref, ort_error *err) {
    ort_taped *pack;
    ORTHANT_TRY(ort_tape_find(store, ref, &pack, err));
    if (pack) ort_tape_want(pack);
    return ORTHANT_OK;
}

static ort_status locked(ort_store *store, ort_status (*work)(ort_archive *, ort_error *), ort_error *err) {
    if (!store->has_tape) return ORTHANT_OK;
    pthread_mutex_lock(&store->archive->lock);
    ort_status status = work(store->archive, err);
    pthread_mutex_unlock(&store->archive->lock);
    return status;
}

ort_status ort_tape_start(ort_store *store, ort_error *err) { return locked(store, ort_recall_start, err); }
ort_status ort_tape_poll(ort_store *store, ort_error *err) { return locked(store, ort_recall_poll, err); }
ort_status ort_tape_nap(ort_error *err) { return ort_sleep_until(ort_seconds() + NAP_MILLISECONDS * 1e-3, err); }

void ort_tape_let_go(ort_store *store) {
    if (!store->has_tape) return;
    pthread_mutex_lock(&store->archive->lock);
    ort_recall_let_go(store->archive);
    pthread_mutex_unlock(&store->archive->lock);
}

/* Gives the end of the files from `first` that are on its tape, or of all. */
static size_t add_up(const ort_buffer *files, size_t first, bool of_all, ort_buffer *lines) {
    size_t end = first;
    uint64_t bytes = 0;
    for (; end < ort_tape_file_count(files) &&
           (of_all || !strcmp(ort_tape_file_at(files, end)->tape, ort_tape_file_at(files, first)->tape));
         end++)
        bytes += pack_at(files, end)->facts.size;
    if (lines)
        ort_buffer_print(lines, "%zu pack%s (%s)", end - first, end - first == 1 ? "" : "s",
                         ort_format_bytes(bytes).text);
    return end;
}

static void describe(const ort_archive *self, const ort_buffer *files, size_t at_hand, const char *uncertainty,
                     ort_buffer *lines) {
    size_t count = ort_tape_file_count(files), tapes = 0;
    ort_buffer_print(lines, "recall from %s: %s", self->catalogue.location, uncertainty ? "at most " : "");
    add_up(files, 0, true, lines);
    ort_buffer_print(lines, " of %zu", ort_catalogue_count(&self->catalogue));
    if (at_hand) ort_buffer_print(lines, "; recalled already: %zu", at_hand);
    for (size_t first = 0; first < count && *ort_tape_file_at(files, first)->tape; tapes++) {
        const char *label = ort_tape_file_at(files, first)->tape;
        if (tapes < TAPES_SHOWN) {
            ort_buffer_print(lines, "%c  tape ", 0);
            ort_format_printable(lines, label, strlen(label));
            ort_buffer_print(lines, ": ");
        }
        first = add_up(files, first, false, tapes < TAPES_SHOWN ? lines : NULL);
    }
    if (tapes > TAPES_SHOWN) ort_buffer_print(lines, "%c  and %zu more tapes", 0, tapes - TAPES_SHOWN);
    if (uncertainty) {
        ort_buffer_print(lines, "%c  ", 0);
        ort_format_printable(lines, uncertainty, strlen(uncertainty));
    }
    ort_buffer_add_byte(lines, 0);
}

/* Locating reads only the archive's own tables. If even that fails, every pack counts. */
static ort_status forecast(ort_archive *self, ort_buffer *files, ort_buffer *lines, ort_error *err) {
    const ort_archived_pack *unused;
    ORTHANT_TRY(ort_archive_look_up(self, 0, &unused, err));
    ORTHANT_TRY(list_wanted(self, ORTHANT_NOT_ASKED, files, err));
    ort_status status = call(self, ORTHANT_TAPE_LOCATE, files, NULL, err);
    if (status == ORTHANT_INTERRUPTED) return status;
    size_t count = ort_tape_file_count(files), left = 0;
    for (size_t i = 0; i < count; i++)
        if (status != ORTHANT_OK || !ort_is_readable(ort_tape_file_at(files, i)->state))
            *ort_tape_file_at(files, left++) = *ort_tape_file_at(files, i);
    files->size = left * sizeof(ort_tape_file);
    sort_files(files, in_tape_order);
    describe(self, files, count - left, status == ORTHANT_OK ? NULL : err->message, lines);
    return ort_buffer_status(lines, err);
}

ort_status ort_tape_forecast(ort_store *store, ort_buffer *lines, uint64_t *count, ort_error *err) {
    if (!store->has_tape) return ORTHANT_OK;
    ort_buffer files = {0};
    pthread_mutex_lock(&store->archive->lock);
    ort_status status = forecast(store->archive, &files, lines, err);
    pthread_mutex_unlock(&store->archive->lock);
    *count += ort_tape_file_count(&files);
    ort_buffer_free(&files);
    return status;
}
