#include "store/tape/ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/threads.h"
#include "kernels/kernels.h"
#include "store/files.h"

enum { GATE_PAUSE_MICROSECONDS = 5000 };

/* One pack's slot in the file. The first slot is no pack's: locking it locks the whole ledger. */
typedef struct stored_slot {
    ort_stage_id id;
    uint64_t has_arrived, checksum;
} stored_slot;

static ort_status open_file(const char *folder, int flags, int *fd, ort_error *err) {
    char path[PATH_MAX];
    struct stat facts;
    snprintf(path, sizeof path, "%s/.recalls", folder);
    if ((*fd = open(path, flags | O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666)) < 0)
        return ort_fail(err, ORTHANT_IO, "cannot open '%s', through which jobs share recalls: %s", path,
                        ort_cause(errno));
    if (fstat(*fd, &facts) == 0 && S_ISREG(facts.st_mode) && facts.st_nlink == 1) return ORTHANT_OK;
    close(*fd);
    *fd = -1;
    return ort_fail(err, ORTHANT_IO, "'%s' must be a plain file, with no other name", path);
}

/* Whoever may read the archive must be able to write here, so the folder's rights decide. */
ort_status ort_ledger_create(const char *folder, ort_error *err) {
    int fd;
    ORTHANT_TRY(open_file(folder, O_CREAT, &fd, err));
    fchmod(fd, 0666);
    close(fd);
    return ORTHANT_OK;
}

ort_status ort_ledger_open(const char *folder, ort_ledger *out, ort_error *err) {
    return open_file(folder, 0, &out->fd, err);
}

void ort_ledger_close(ort_ledger *ledger) {
    if (ledger->fd >= 0) close(ledger->fd);
    ledger->fd = -1;
}

static off_t place_of(const ort_archived_pack *pack) { return (off_t)((pack->sequence + 1) * sizeof(stored_slot)); }

static struct flock span(int type, off_t start) {
    return (struct flock){.l_type = (short)type, .l_whence = SEEK_SET, .l_start = start, .l_len = sizeof(stored_slot)};
}

static bool set_lock(const ort_ledger *ledger, int type, off_t start) {
    struct flock lock = span(type, start);
    return ledger->fd < 0 || fcntl(ledger->fd, F_OFD_SETLK, &lock) == 0;
}

ort_status ort_ledger_enter(const ort_ledger *ledger, ort_error *err) {
    for (; !set_lock(ledger, F_WRLCK, 0); usleep(GATE_PAUSE_MICROSECONDS)) {
        if (errno != EAGAIN && errno != EACCES)
            return ort_fail(err, ORTHANT_IO, "cannot lock the archive's '.recalls': %s", ort_cause(errno));
        ORTHANT_TRY(ort_check_interrupt(err));
    }
    return ORTHANT_OK;
}

void ort_ledger_leave(const ort_ledger *ledger) { set_lock(ledger, F_UNLCK, 0); }

static bool is_needed_by_another(const ort_ledger *ledger, const ort_archived_pack *pack) {
    struct flock lock = span(F_WRLCK, place_of(pack));
    return ledger->fd >= 0 && fcntl(ledger->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool ort_ledger_claim(const ort_ledger *ledger, const ort_archived_pack *pack) {
    set_lock(ledger, F_RDLCK, place_of(pack));
    return is_needed_by_another(ledger, pack);
}

bool ort_ledger_give_up(const ort_ledger *ledger, const ort_archived_pack *pack) {
    set_lock(ledger, F_UNLCK, place_of(pack));
    return is_needed_by_another(ledger, pack);
}

static uint64_t checksum_of(const stored_slot *slot, const ort_archived_pack *pack) {
    return ort_hash_mix(ort_kernels_best()->checksum(slot, offsetof(stored_slot, checksum)), pack->object);
}

ort_ledger_slot ort_ledger_read(const ort_ledger *ledger, const ort_archived_pack *pack) {
    stored_slot slot;
    bool is_sound = ledger->fd >= 0 &&
                    ort_read_fully(ledger->fd, (ort_range){(uint64_t)place_of(pack), sizeof slot, &slot}) &&
                    slot.checksum == checksum_of(&slot, pack) && (!*slot.id.text || ort_is_stage_id(slot.id.text));
    return is_sound ? (ort_ledger_slot){slot.id, slot.has_arrived} : (ort_ledger_slot){0};
}

void ort_ledger_write(const ort_ledger *ledger, const ort_archived_pack *pack, const ort_ledger_slot *slot) {
    stored_slot stored = {slot->id, slot->has_arrived};
    stored.checksum = checksum_of(&stored, pack);
    if (ledger->fd >= 0 && lseek(ledger->fd, place_of(pack), SEEK_SET) >= 0)
        ort_write_fully(ledger->fd, (ort_part){&stored, sizeof stored});
}
