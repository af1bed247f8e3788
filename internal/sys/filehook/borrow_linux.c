// The linker sends DuckDB's calls on files here; see lend_linux.go for why.

#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int dg_lender = -1;

static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;

// ask sends a request, as lend_linux.go describes it. It returns a descriptor or zero, or else -1.
static int ask(char verb, int flags, const char *path, const char *target) {
	char request[2 * PATH_MAX + 16];
	int length = snprintf(request, sizeof request, "%c%d%c%s%c%s", verb, flags, 0, path, 0, target);
	unsigned char failure = EACCES;
	struct iovec data = {&failure, 1};
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} control = {0};
	struct msghdr reply = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
	int fd = -1;

	pthread_mutex_lock(&asking);
	if (length < (int)sizeof request && TEMP_FAILURE_RETRY(send(dg_lender, request, length, MSG_NOSIGNAL)) > 0 &&
	    TEMP_FAILURE_RETRY(recvmsg(dg_lender, &reply, MSG_CMSG_CLOEXEC)) > 0 && control.header.cmsg_type == SCM_RIGHTS) {
		memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
	}
	pthread_mutex_unlock(&asking);
	errno = failure;
	return failure == 0 && verb != 'o' ? 0 : fd;
}

static int denied(int result) { return result < 0 && errno == EACCES && dg_lender >= 0; }

int __wrap_open(const char *path, int flags, ...) {
	mode_t mode = 0;
	if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) {
		va_list rest;
		va_start(rest, flags);
		mode = va_arg(rest, mode_t);
		va_end(rest);
	}
	int fd = openat(AT_FDCWD, path, flags, mode);
	if (!denied(fd)) {
		return fd;
	}
	// The server takes only real paths, which most are already.
	fd = ask('o', flags, path, "");
	int failure = errno;
	char real[PATH_MAX];
	if (fd < 0 && realpath(path, real) && strcmp(real, path) != 0) {
		return ask('o', flags, real, "");
	}
	errno = failure;
	return fd;
}

DIR *__wrap_opendir(const char *path) {
	int fd = __wrap_open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | O_NONBLOCK);
	DIR *dir = fd < 0 ? NULL : fdopendir(fd);
	if (fd >= 0 && !dir) {
		close(fd);
	}
	return dir;
}

int __real_remove(const char *path);

int __wrap_remove(const char *path) {
	int result = __real_remove(path);
	return denied(result) ? ask('d', 0, path, "") : result;
}

int __wrap_rename(const char *path, const char *target) {
	int result = renameat(AT_FDCWD, path, AT_FDCWD, target);
	return denied(result) ? ask('m', 0, path, target) : result;
}

int dg_open(const char *path, int flags) { return __wrap_open(path, flags | O_CLOEXEC | O_NONBLOCK); }
