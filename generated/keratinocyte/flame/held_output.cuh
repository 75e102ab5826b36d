// While runs go at once, what their host functions print is held back, so that it can appear in the order of the runs.
// The host's side is simulate/agents/library.rs.
#pragma once
#include <cstdarg>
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
inline void cf_setbuf(FILE* stream, char* buffer) { cf_setvbuf(stream, buffer, buffer ? _IOFBF : _IONBF, BUFSIZ); }
inline int cf_vprintf(const char* format, va_list values) { return vfprintf(cf::host::output(), format, values); }
inline int cf_puts(const char* text) { return fprintf(cf::host::output(), "%s\n", text); }
inline int cf_putchar(int character) { return fputc(character, cf::host::output()); }
__attribute__((format(printf, 1, 2))) inline int cf_printf(const char* format, ...) {
    va_list values;
    va_start(values, format);
    const int length = cf_vprintf(format, values);
    va_end(values);
    return length;
}
namespace std {
using ::cf_printf, ::cf_putchar, ::cf_puts, ::cf_setbuf, ::cf_setvbuf, ::cf_vprintf;
}

// The functions are only renamed, so that a function file may have methods of the same names.
#undef stdout
#undef printf
#undef putchar
#define stdout cf::host::output()
#define setvbuf(...) cf_setvbuf(__VA_ARGS__)
#define setbuf(...) cf_setbuf(__VA_ARGS__)
#define printf(...) cf_printf(__VA_ARGS__)
#define vprintf(...) cf_vprintf(__VA_ARGS__)
#define puts(...) cf_puts(__VA_ARGS__)
#define putchar(...) cf_putchar(__VA_ARGS__)
