// While runs go at once, what their host functions print is held back, so that it can appear in the order of the runs.
// The host's side is simulate/agents/library.rs.
#pragma once
#include <cstdio>  // which would undefine the macros below if it came after them

namespace cf::host {

struct HeldOutput {
    FILE* stream;
    char* text;
    size_t length;

    ~HeldOutput() {
        if (stream) fclose(stream);
        free(text);
    }
};

static HeldOutput held;

inline FILE* output() { return held.stream ? held.stream : stdout; }

}  // namespace cf::host

// The first call starts holding the output. Each call gives the text since the call before, and returns its length.
extern "C" __attribute__((visibility("default"))) size_t cf_take_output(const char** text) {
    cf::host::HeldOutput& held = cf::host::held;
    if (!held.stream) held.stream = open_memstream(&held.text, &held.length);
    if (!held.stream || ftell(held.stream) == 0) return 0;
    fflush(held.stream);
    const size_t length = held.length;
    rewind(held.stream);
    *text = held.text;
    return length;
}

// The buffer of the stream that holds the output must stay as it is.
inline int cf_setvbuf(FILE* stream, char* buffer, int mode, size_t bytes) {
    return stream == cf::host::held.stream ? 0 : setvbuf(stream, buffer, mode, bytes);
}
namespace std {
using ::cf_setvbuf;
}

#undef stdout
#undef printf
#undef putchar
#define setvbuf(...) cf_setvbuf(__VA_ARGS__)
#define setbuf(stream, buffer) setvbuf(stream, buffer, (buffer) ? _IOFBF : _IONBF, BUFSIZ)
#define stdout cf::host::output()
#define printf(...) fprintf(stdout, __VA_ARGS__)
#define vprintf(...) vfprintf(stdout, __VA_ARGS__)
#define puts(text) fprintf(stdout, "%s\n", text)
#define putchar(character) fputc(character, stdout)
