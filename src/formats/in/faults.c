#include "formats/in/faults.h"

#include <errno.h>
#include <string.h>

/* NULL for what the system says of a wrong name, or of an offset that came from a damaged file. */
static const char *cure_for(int number) {
    switch (number) {
    case 0:
    case ENOENT:
    case ENOTDIR:
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case EEXIST:
    case EINVAL:
    case ENOTTY:
    case EOVERFLOW:
    case ERANGE:
    case ESPIPE: return NULL;
    case ENOMEM: return "free some memory, or raise the limit (ulimit -v)";
    case EACCES:
    case EPERM: return "get the permission, or run as a user who has it";
    case EMFILE: return "raise the limit (ulimit -n)";
    case ENFILE: return "close other programs, or raise the system's limit (fs.file-max)";
    case EAGAIN: return "wait for the program that is writing the file to close it";
    case ENOLCK:
    case ENOTSUP: return "set HDF5_USE_FILE_LOCKING=FALSE if this file system has no locks";
    default: return "check the disk or the mount, and try again";
    }
}

bool ort_errno_blames_environment(int number) { return cure_for(number) != NULL; }

ort_status ort_input_failure(int number, ort_error *err) {
    const char *cure = cure_for(number);
    if (!cure) return ort_fail(err, ORTHANT_BAD_DATA, "%s", strerror(number));
    if (number == ENOMEM) return ort_fail(err, ORTHANT_NO_MEMORY, "out of memory; %s", cure);
    return ort_fail(err, ORTHANT_IO, "%s; %s", strerror(number), cure);
}
