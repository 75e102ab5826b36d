// FLAME GPU's host API for init, step and exit functions. Each call becomes a request to simulate/agents/host.rs.
#pragma once
#include "step/context.cuh"

namespace cf::host {

enum Request : u32 {
    COUNT, READ, APPEND, CLEAR, REDUCE, SET_CONSTANT, TAKE_ID, SET_ID, ITERATION, FOLDER, EXIT_EARLY, BOUND, RANDOM
};

struct Link {
    void* simulation;
    // Returns false if the run cannot go on.
    bool (*ask)(void* simulation, u32 request, const u64* given, u64* answer);
};

static Link link;
static jmp_buf exit_jump;
static int exit_status;

[[noreturn]] inline void leave(int status) {
    exit_status = status;
    longjmp(exit_jump, 1);
}

inline u64 ask(Request request, u64 a = 0, u64 b = 0, u64 c = 0, u64 d = 0) {
    const u64 given[4] = {a, b, c, d};
    u64 answer = 0;
    if (!link.ask(link.simulation, request, given, &answer)) leave(1);
    return answer;
}

template <class T> T* ask_address(Request request, u64 a = 0, u64 b = 0) {
    return reinterpret_cast<T*>(ask(request, a, b));  // NOLINT(performance-no-int-to-ptr)
}

// Where a variable lies in a list's struct of arrays and in an agent's row, and the size and number of its elements.
struct Column {
    u64 in_list, in_row, bytes, elements;
};

// The layout of one type's lists. An empty column ends `columns`.
struct Shape {
    const Column* columns;
    u64 capacity, row_bytes, list_bytes;
};

// What the host keeps of a list. Only the copy outlasts the call of a host function, so runs that use it each load the
// host functions for themselves.
struct ListState {
    const Shape* shape;
    char* copy;       // the struct of arrays that get_host_..._agents() returns
    u64 copied;       // the agents in that copy
    bool is_current;  // whether the copy was made during this call, and after the last agent was added
    bool is_edited;   // whether the list's rows have changes that the device lacks

    ~ListState() { free(copy); }
};
static ListState list_states[model::LISTS];

// Sends edited rows to the device.
inline void store_edits(u32 list) {
    if (!list_states[list].is_edited) return;
    list_states[list].is_edited = false;
    const u64 count = ask(COUNT, list), bytes = count * list_states[list].shape->row_bytes;
    if (count == 0) return;
    void* edited = memcpy(malloc(bytes), ask_address<void>(READ, list), bytes);
    ask(CLEAR, list);
    memcpy(ask_address<void>(APPEND, list, count), edited, bytes);
    free(edited);
}

enum Direction { FROM_AGENTS, TO_AGENTS };

// Copies between a list's rows and `memory`, which stands for the bytes from `start` to `end` of its struct of
// arrays. Places that hold no agent are skipped.
inline void copy_columns(u32 list, char* memory, u64 start, u64 end, Direction direction) {
    const Shape& shape = *list_states[list].shape;
    const u64 count = ask(COUNT, list);
    char* rows = ask_address<char>(READ, list);
    for (const Column* column = shape.columns; column->bytes; ++column) {
        const u64 size = column->bytes;
        for (u64 element = 0; element < column->elements; ++element) {
            const u64 first = column->in_list + element * shape.capacity * size, last = min(end, first + count * size);
            for (u64 at = max(start, first); at < last;) {
                const u64 agent = (at - first) / size, skipped = (at - first) % size, bytes = min(size - skipped, last - at);
                char* in_row = rows + agent * shape.row_bytes + column->in_row + element * size + skipped;
                if (direction == TO_AGENTS) memcpy(in_row, memory + (at - start), bytes);
                else memcpy(memory + (at - start), in_row, bytes);
                at += bytes;
            }
        }
    }
}

// Calls a host function. Returns -1 if the function returned, and otherwise the status with which it called
// `exit`.
inline int call(const Link* to, void (*function)()) {
    link = *to;
    exit_status = -1;
    for (ListState& state : list_states) state.is_current = state.is_edited = false;
    if (!setjmp(exit_jump)) {
        try {
            function();
        } catch (...) {
            fputs("a host function threw an exception\n", stderr);
            exit_status = 1;
        }
    }
    if (exit_status <= 0) {
        if (!setjmp(exit_jump)) {
            for (u32 list = 0; list < model::LISTS; ++list) store_edits(list);
        }
    }
    fflush(nullptr);
    return exit_status;
}

// The agents of a list. The pointer is valid until the list changes.
template <class A> const typename A::Row* rows(u32 list) { return ask_address<const typename A::Row>(READ, list); }

template <class A> const typename A::Row& row(u32 list, u32 index, const char* function) {
    static const typename A::Row no_agent{};
    if (index < ask(COUNT, list)) return rows<A>(list)[index];
    fprintf(stderr, "warning: %s: there is no agent %u\n", function, index);
    return no_agent;
}

template <class T, u32 N> T element(const T (&array)[N], u32 index, const char* function) {
    if (index < N) return array[index];
    fprintf(stderr, "warning: %s: there is no element %u\n", function, index);
    return T{};
}

enum Statistic : u32 { SUM, LEAST, GREATEST, MATCHES };

// T is a number, or a vector of numbers of type S.
template <class T, class S> T reduce(u32 list, u32 variable, Statistic statistic, long long wanted = 0) {
    store_edits(list);
    S parts[4];
    for (u32 lane = 0; lane * sizeof(S) < sizeof(T); ++lane) {
        const u64 bits = ask(REDUCE, list, variable << 2 | lane, statistic, wanted);
        parts[lane] = S(0.5) == S(0) || S(0.5) == S(1) ? S(bits) : S(from_bits(bits));
    }
    T all;
    memcpy(static_cast<void*>(&all), parts, sizeof all);
    return all;
}

// An agent that a host function allocates: its variables, and the storage that its array variables point to.
template <class A> struct HostAgent {
    typename A::Memory agent;
    typename A::Row row;
};

template <class A> typename A::Memory* allocate() {
    auto* made = new HostAgent<A>{};
    A::reset_row(made->row);
    made->agent = A::view(made->row);
    return &made->agent;
}

template <class A> void release(typename A::Memory** agent) {
    delete reinterpret_cast<HostAgent<A>*>(*agent);
    *agent = nullptr;
}

template <class A> typename A::Memory** allocate_many(u32 count) {
    auto** agents = new typename A::Memory*[count];
    for (u32 i = 0; i < count; ++i) agents[i] = allocate<A>();
    return agents;
}

template <class A> void release_many(typename A::Memory*** agents, u32 count) {
    for (u32 i = 0; i < count; ++i) release<A>(*agents + i);
    delete[] *agents;
    *agents = nullptr;
}

template <class A> void add(u32 list, typename A::Memory* const* agents, u32 count) {
    auto* rows = ask_address<typename A::Row>(APPEND, list, count);
    for (u32 i = 0; i < count; ++i) A::pack(*agents[i], rows[i]);
    list_states[list].is_current = false;
}

// A copy of a list, with one array for each variable. Each call makes it afresh, unless `keeps_edits`: then what the
// caller has written there stays until its host function returns or changes the number of agents.
template <class A> typename A::ListHandle* host_list(u32 list, bool keeps_edits = false) {
    ListState& state = list_states[list];
    state.shape = &A::SHAPE;
    if (!state.copy) state.copy = static_cast<char*>(calloc(1, A::SHAPE.list_bytes));
    if (!state.copy) {
        fputs("there is no memory for a copy of the list of agents\n", stderr);
        leave(1);
    }
    const u64 count = ask(COUNT, list);
    if (!keeps_edits || !state.is_current || count != state.copied) {
        if (count < state.copied) memset(state.copy, 0, A::SHAPE.list_bytes);
        copy_columns(list, state.copy, 0, A::SHAPE.list_bytes, FROM_AGENTS);
        state.copied = count;
        state.is_current = true;
    }
    return reinterpret_cast<typename A::ListHandle*>(state.copy);
}

// Runs the modeller's kernel once for each agent, and reorders the list by the keys that it gives.
template <class A, u32 LIST> void sort(void (*kernel)(u32*, u32*, typename A::ListHandle*)) {
    const u32 count = u32(ask(COUNT, LIST));
    typename A::ListHandle* agents = host_list<A>(LIST);
    list_states[LIST].is_current = false;
    u32 *keys = new u32[count](), *values = new u32[count]();
    u64* order = new u64[count];
    for (context().index = 0; context().index < count; ++context().index) kernel(keys, values, agents);
    for (u32 i = 0; i < count; ++i) order[i] = u64(keys[i]) << 32 | i;
    qsort(order, count, sizeof(u64), [](const void* a, const void* b) {
        return *static_cast<const u64*>(a) < *static_cast<const u64*>(b) ? -1 : 1;
    });
    auto* sorted = new typename A::Row[count];
    for (u32 i = 0; i < count; ++i) sorted[i] = row<A>(LIST, values[u32(order[i])], "sort");
    ask(CLEAR, LIST);
    memcpy(ask_address<void>(APPEND, LIST, count), sorted, count * sizeof *sorted);
    delete[] keys;
    delete[] values;
    delete[] order;
    delete[] sorted;
}

inline glm::vec3 bounds(u32 side) {
    return {from_bits(ask(BOUND, side, 0)), from_bits(ask(BOUND, side, 1)), from_bits(ask(BOUND, side, 2))};
}

}  // namespace cf::host

inline unsigned int getIterationNumber() { return unsigned(cf::host::ask(cf::host::ITERATION)); }
inline const char* getOutputDir() { return cf::host::ask_address<const char>(cf::host::FOLDER); }
inline void set_exit_early() { cf::host::ask(cf::host::EXIT_EARLY, 1); }
inline bool get_exit_early() { return cf::host::ask(cf::host::EXIT_EARLY, 0); }
inline glm::vec3 getMinimumBounds() { return cf::host::bounds(0); }
inline glm::vec3 getMaximumBounds() { return cf::host::bounds(1); }

// The C library's random numbers follow the run's seed, and `exit` ends the run and not the process.
inline int cf_rand() { return int(cf::host::ask(cf::host::RANDOM) % (RAND_MAX + 1ull)); }
inline double cf_drand48() { return cf::uniform<double>(cf::host::ask(cf::host::RANDOM)); }
inline void cf_srand(long) {}
[[noreturn]] inline void cf_exit(int status) { cf::host::leave(status & 0xff); }
namespace std {
using ::cf_exit, ::cf_rand, ::cf_srand;
}
#define rand(...) cf_rand(__VA_ARGS__)
#define lrand48() cf_rand()
#define drand48() cf_drand48()
#define srand(seed) cf_srand(seed)
#define srand48(seed) cf_srand(seed)
#define exit(...) cf_exit(__VA_ARGS__)
