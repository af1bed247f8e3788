// DuckDB has no API for vetting file access, and only Linux's linker can wrap
// open(). So this replaces five entries in the table of virtual functions of
// DuckDB's local file system, which has one layout on every system built for.

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <stdexcept>
#include <string>

#if defined(_WIN32)
#include <windows.h>
#elif defined(__APPLE__)
#include <mach/mach.h>
#else
#include <sys/mman.h>
#include <unistd.h>
#endif

using std::string;

// No C++ header is shipped. A function in a namespace links under the same name
// as one in a class, so a changed signature fails the build.
namespace duckdb {
class ClientContext;
class FileOpenFlags {};
struct OpenFileInfo;
template <class T, bool SAFE> struct optional_ptr {
	T *pointer;
};
class FileOpener {
public:
	static optional_ptr<ClientContext, true> TryGetClientContext(optional_ptr<FileOpener, true>);
};
using Opener = optional_ptr<FileOpener, true>;
using Visit = std::function<void(OpenFileInfo &)>;

namespace FileSystem {
string ExpandPath(const string &, Opener);
}
namespace LocalFileSystem {
void OpenFile(const string &, FileOpenFlags, Opener);
void FileExists(const string &, Opener);
void DirectoryExists(const string &, Opener);
void ListFilesExtended(const string &, const Visit &, Opener);
void CanonicalizePath(const string &, Opener);
} // namespace LocalFileSystem
} // namespace duckdb

#define QUOTE(text) #text
#define SYMBOL(prefix, name) QUOTE(prefix) name
extern void *virtuals[] __asm__(SYMBOL(__USER_LABEL_PREFIX__, "_ZTVN6duckdb15LocalFileSystemE"));

extern "C" char *dgJudge(char *path, int use, uintptr_t context);
extern "C" bool dgIsServed(char *path);

namespace {
using namespace duckdb;

// These are capi.Use.
enum Use { OPEN, FIND, LIST };

// attaching is set while duckgate attaches a file, which DuckDB does on a connection of its own.
thread_local bool attaching;

// refusal is empty, or an error in the form that DuckDB's exceptions carry.
string refusal(const string &path, Use use, Opener opener) {
	string expanded = FileSystem::ExpandPath(path, opener);
	ClientContext *client = attaching ? nullptr : FileOpener::TryGetClientContext(opener).pointer;
	char *text = dgJudge(&expanded[0], use, reinterpret_cast<uintptr_t>(client));
	string copy = text ? text : "";
	free(text);
	return copy;
}

void require(const string &path, Use use, Opener opener) {
	string text = refusal(path, use, opener);
	if (!text.empty()) {
		throw std::runtime_error(text);
	}
}

// Handle is returned as a unique_ptr is: through memory, because of its destructor.
struct Handle {
	void *pointer;
	~Handle() {}
};

// The flags hold a string, so they are passed by address.
Handle (*real_open)(void *, const string &, void *, Opener);
bool (*real_file_exists)(void *, const string &, Opener);
bool (*real_directory_exists)(void *, const string &, Opener);
bool (*real_list)(void *, const string &, const Visit &, Opener);
string (*real_canonicalize)(void *, const string &, Opener);

Handle open_file(void *self, const string &path, void *flags, Opener opener) {
	require(path, OPEN, opener);
	return real_open(self, path, flags, opener);
}

bool file_exists(void *self, const string &path, Opener opener) {
	require(path, FIND, opener);
	return real_file_exists(self, path, opener);
}

bool directory_exists(void *self, const string &path, Opener opener) {
	return refusal(path, FIND, opener).empty() && real_directory_exists(self, path, opener);
}

// A pattern passes over a folder that it may not list, as when the system denies it.
bool list(void *self, const string &path, const Visit &visit, Opener opener) {
	return refusal(path, LIST, opener).empty() && real_list(self, path, visit, opener);
}

// allowed_path lies in one of DuckDB's allowed_directories.
const char *allowed_path;

// DuckDB's lockdown looks for a path's canonical form among those that it allows, and
// is the one caller that asks with no opener. It is shown an allowed path for a served file.
string canonicalize(void *self, const string &path, Opener opener) {
	if (opener.pointer || !dgIsServed(&FileSystem::ExpandPath(path, opener)[0])) {
		return real_canonicalize(self, path, opener);
	}
	static const string *allowed = new string(real_canonicalize(self, allowed_path, opener));
	return *allowed;
}

bool protect(void **entry, bool writable) {
#if defined(_WIN32)
	static DWORD before;
	return VirtualProtect(entry, sizeof *entry, writable ? PAGE_READWRITE : before, &before);
#elif defined(__APPLE__)
	return !writable || vm_protect(mach_task_self(), reinterpret_cast<vm_address_t>(entry), sizeof *entry, false,
	                               VM_PROT_READ | VM_PROT_WRITE | VM_PROT_COPY) == KERN_SUCCESS;
#else
	// The page stays writable, as some linkers put variables on it too.
	uintptr_t page = reinterpret_cast<uintptr_t>(entry) & -static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
	return !writable || mprotect(reinterpret_cast<void *>(page), 1, PROT_READ | PROT_WRITE) == 0;
#endif
}

template <class Declared, class Function> bool replace(Declared *original, Function *guarded, Function *&real) {
	const int most_entries = 80;
	for (void **entry = virtuals; entry < virtuals + most_entries; entry++) {
		if (*entry == reinterpret_cast<void *>(original) && protect(entry, true)) {
			real = reinterpret_cast<Function *>(*entry);
			*entry = reinterpret_cast<void *>(guarded);
			return protect(entry, false);
		}
	}
	return false;
}
} // namespace

extern "C" void dg_set_attaching(bool value) { attaching = value; }

extern "C" bool dg_guard_files(const char *allowed) {
	allowed_path = allowed;
	return replace(LocalFileSystem::OpenFile, open_file, real_open) &&
	       replace(LocalFileSystem::FileExists, file_exists, real_file_exists) &&
	       replace(LocalFileSystem::DirectoryExists, directory_exists, real_directory_exists) &&
	       replace(LocalFileSystem::ListFilesExtended, list, real_list) &&
	       replace(LocalFileSystem::CanonicalizePath, canonicalize, real_canonicalize);
}
