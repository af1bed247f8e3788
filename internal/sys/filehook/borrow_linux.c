// The linker sends DuckDB's calls to open() here; see lend_linux.go for why.

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

int dg_lender = -1;

static pthread_mutex_t asking = PTHREAD_MUTEX_INITIALIZER;

static int borrow(const char *path) {
	char byte;
	struct iovec data = {&byte, 1};
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof(int))];
	} control = {0};
	struct msghdr reply = {.msg_iov = &data, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
	int fd = -1;

	pthread_mutex_lock(&asking);
	if (TEMP_FAILURE_RETRY(send(dg_lender, path, strlen(path), MSG_NOSIGNAL)) > 0 &&
	    TEMP_FAILURE_RETRY(recvmsg(dg_lender, &reply, MSG_CMSG_CLOEXEC)) > 0 && control.header.cmsg_type == SCM_RIGHTS) {
		memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
	}
	pthread_mutex_unlock(&asking);
	errno = EACCES;
	return fd;
}

int __wrap_open(const char *path, int flags, ...) {
	mode_t mode = 0;
	if ((flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE) {
		va_list rest;
		va_start(rest, flags);
		mode = va_arg(rest, mode_t);
		va_end(rest);
	}
	int fd = openat(AT_FDCWD, path, flags, mode);
	if (fd < 0 && errno == EACCES && (flags & O_ACCMODE) == O_RDONLY && dg_lender >= 0) {
		return borrow(path);
	}
	return fd;
}

int dg_open_for_reading(const char *path) { return __wrap_open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); }
