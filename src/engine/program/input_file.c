#include "engine/program/input_file.h"

#include "engine/protocol.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#define NAME "input"

enum {
    FILE_MODE = 0600,
    FOLDER_MODE = 0700,
    OPEN_FOLDERS = 16,
    READING = IN_OPEN | IN_ACCESS,
    CHANGING = IN_CREATE | IN_DELETE | IN_MOVE | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF,
};

int descriptor_hide(int fd) {
    int high = fcntl(fd, F_DUPFD_CLOEXEC, NOTIFY_FD + 1);
    close(fd);
    return high;
}

/* An intact input file stays, because a program may have opened it before its first input. */
static int remove_leftover(const char *path, const struct stat *status, int type, struct FTW *at) {
    bool is_input = at->level == 1 && type == FTW_F && strcmp(path + at->base, NAME) == 0 &&
                    status->st_mode == (S_IFREG | FILE_MODE);
    if (at->level && !is_input)
        remove(path);
    return 0;
}

/* Returns the events that have happened to the input file, and the changes to anything else. */
static uint32_t take_events(const struct input_file *file) {
    _Alignas(struct inotify_event) char events[4096];
    uint32_t all = 0;
    for (ssize_t size; (size = read(file->watch, events, sizeof events)) > 0;) {
        for (char *at = events; at < events + size;) {
            const struct inotify_event *event = (const void *)at;
            bool of_input = event->len && strcmp(event->name, NAME) == 0;
            all |= of_input ? event->mask : event->mask & ~(uint32_t)READING;
            at += sizeof *event + event->len;
        }
        if ((size_t)size + sizeof(struct inotify_event) + NAME_MAX < sizeof events)
            break;
    }
    return all;
}

void input_file_repair(struct input_file *file) {
    mkdir(file->folder, FOLDER_MODE);
    chmod(file->folder, FOLDER_MODE);
    nftw(file->folder, remove_leftover, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    close(file->fd);
    file->fd = descriptor_hide(open(file->path, O_WRONLY | O_CREAT | O_NOFOLLOW, FILE_MODE));
    if (file->fd < 0)
        engine_fail("cannot make the file for the program's input");
    futimens(file->fd, (struct timespec[]){{0, 0}, {0, UTIME_OMIT}});
    if (file->watch >= 0 && inotify_add_watch(file->watch, file->folder, READING | CHANGING) < 0)
        file->watch = -1;
    take_events(file);
}

void input_file_create(struct input_file *file, const char *folder) {
    snprintf(file->folder, sizeof file->folder, "%s", folder);
    snprintf(file->path, sizeof file->path, "%s/" NAME, folder);
    file->fd = -1;
    file->watch = descriptor_hide(inotify_init1(IN_NONBLOCK));
    input_file_repair(file);
    input_file_write(file, (struct span){(const uint8_t *)"", 0});
}

void input_file_become_stdin(const struct input_file *file) {
    int fd = descriptor_hide(open(file->path, O_RDONLY));
    if (dup2(fd, STDIN_FILENO) < 0)
        engine_fail("cannot open the file of the program's input");
    close(fd);
}

void input_file_write(const struct input_file *file, struct span input) {
    if ((input.size && pwrite(file->fd, input.data, input.size, 0) != (ssize_t)input.size) ||
        (lseek(file->fd, 0, SEEK_END) > (off_t)input.size &&
         ftruncate(file->fd, (off_t)input.size) != 0))
        engine_fail("cannot write the file of the program's input");
}

/* Mapping a descriptor raises no event, but sets the time of access. Without a watch, a mount that
 * keeps no such times would hide every read, so it is then taken on trust. */
bool input_file_collect(struct input_file *file) {
    struct stat status;
    uint32_t events = file->watch < 0 ? READING | CHANGING : take_events(file);
    bool was_read = events & READING || (fstat(file->fd, &status) == 0 && status.st_atime != 0);
    if (events & ~(uint32_t)READING)
        input_file_repair(file);
    return was_read;
}
