// The arguments of an agent function: its handles to message and agent lists, and its random stream.
#pragma once
#include "step/readers.cuh"

#ifdef __CUDACC__
#define CF_RUN_CONSTANT(Type, name, ...) __shared__ Type name __VA_ARGS__;
#else
#define CF_RUN_CONSTANT(Type, name, ...) \
    extern "C" {                         \
    Type name __VA_ARGS__;               \
    }                                    \
    CF_EXPORT(name)
#endif

namespace cf {

// The one message or new agent that an agent may output in a call. A second replaces the first.
template <class Record> struct Staged {
    Record record;
    bool is_set, is_second;
};

// An agent's handle to a message list. The current message and the staged output are stored apart from the reader,
// so that all three can stay in registers.
template <class Message, class Reader> struct ListHandle {
    Reader cf_reader;
    Message* cf_current;
    Staged<Message>* cf_staged;

    CF_INLINE Message* cf_next() {
#ifdef __CUDACC_RTC__
        __builtin_assume(cf_current != nullptr);
#endif
        return cf_reader.next(*cf_current) ? cf_current : nullptr;
    }
};

// Philox's round keys, as in simulate/random.rs. Each run has a seed of its own, so they are not among the arguments.
CF_INLINE Key key_of(u64 seed) {
    Key key{};
    unroll<0, PHILOX_ROUNDS>([&](auto round) CF_LAMBDA {
        key.words[round.value][0] = u32(seed) + round.value * 0x9E3779B9u;
        key.words[round.value][1] = u32(seed >> 32) + round.value * 0xBB67AE85u;
    });
    return key;
}

// The random numbers of one agent in one call. They depend on the run's seed, the iteration, the call's position
// in the layers, and the agent's index in its list.
struct Stream {
    u64 seed;
    u32 agent, call;
    u64 draw;
    RandomBits bits;

    // Uniform, and neither 0 nor 1.
    CF_INLINE float next() {
        if (draw % 4 == 0) bits = philox(key_of(seed), agent, call, draw);
        const u64 word = bits.first;
        bits = {bits.first >> 32 | bits.second << 32, bits.second >> 32};
        ++draw;
        return uniform<float>(word);
    }
};

// The agent that this thread is running, for the functions of FLAME GPU's API that take no argument to identify
// it.
struct Context {
    Control* control;
    const void* buffer;
    u32 function, list, index, width;
    bool is_dry_run;
    u32 ids_taken[model::ID_TYPES + 1], ids_end[model::ID_TYPES + 1];
};

CF_INLINE Context& context() {
#ifdef __CUDACC__
    __shared__ Context contexts[AGENT_THREADS];
    return contexts[threadIdx.x];
#else
    static thread_local Context own;
    return own;
#endif
}

// Returns a new id. Ids are assigned in list order, from the counts that a dry run has found.
CF_INLINE u64 take_id(u32 kind, u32 id_type) {
    Context& own = context();
    if (!own.is_dry_run && own.ids_taken[id_type] >= own.ids_end[id_type]) {
        raise(*own.control, UNCOUNTED_ID, own.function, kind, 0);
    }
    return own.control->agent_types[kind].next_id + own.ids_taken[id_type]++;
}

// The offset of an element in an agent's array variable, with a bounds check. Successive elements lie CAPACITY
// apart.
template <class A> CF_INLINE u64 element_of(const void* array, u32 element) {
    if (element >= A::SHORTEST_ARRAY) {
        const Context& own = context();
        if (element >= A::length_of(*static_cast<const typename A::Buffer*>(own.buffer), array)) {
            raise(*own.control, NO_SUCH_ELEMENT, own.function, A::TYPE, element);
            return 0;
        }
    }
    return u64(element) * A::CAPACITY;
}

// Compares bits, so that the compiler can drop the test for a variable that the function never assigns.
template <class T> CF_INLINE bool differs(const T& a, const T& b) {
    if constexpr (sizeof(T) % 4 == 0) {
        u32 left[sizeof(T) / 4], right[sizeof(T) / 4], difference = 0;
        memcpy(left, &a, sizeof(T));
        memcpy(right, &b, sizeof(T));
        unroll<0, sizeof(T) / 4>([&](auto i) CF_LAMBDA { difference |= left[i.value] ^ right[i.value]; });
        return difference != 0;
    } else {
        return a != b;
    }
}

}  // namespace cf
