// What an agent function is handed: its ends of the message lists, its child, and its random stream.
#pragma once
#include "step/readers.cuh"

namespace cf {

// The one message or child that an agent may make. A second replaces the first.
template <class Record> struct Draft {
    Record record;
    bool is_made;
};

// The current message and the draft lie apart from the cursor, so that all can stay in registers.
template <class Message, class Reader> struct Port {
    Reader cf_reader;
    Message* cf_current;
    Draft<Message>* cf_draft;

    CF_INLINE Message* cf_next() {
#ifdef __CUDACC_RTC__
        __builtin_assume(cf_current != nullptr);
#endif
        return cf_reader.next(*cf_current) ? cf_current : nullptr;
    }
};

// The draws of one agent in one call. They depend on the run's seed, the iteration, the call's place
// in the layers and the agent's place in its list.
struct Stream {
    const Key* key;
    u32 agent, call;
    u64 draw;
    RandomBits bits;

    // Uniform, and neither 0 nor 1.
    CF_INLINE float next() {
        if (draw % 4 == 0) bits = philox(*key, agent, call, draw);
        const u64 word = bits.first;
        bits = {bits.first >> 32 | bits.second << 32, bits.second >> 32};
        ++draw;
        return uniform<float>(word);
    }
};

// What the parts of FLAME GPU's interface that take no list must know of the agent being run.
struct Context {
    Control* control;
    const void* buffer;
    u32 function, list, index, width;
    bool is_rehearsal;
    u32 ids_taken[model::NUMBERED + 1], ids_end[model::NUMBERED + 1];
};

CF_INLINE Context& context() {
#ifdef __CUDACC__
    __shared__ Context contexts[ACTING];
    return contexts[threadIdx.x];
#else
    static thread_local Context own;
    return own;
#endif
}

// Ids are given out in list order: a rehearsal has counted how many each agent takes.
CF_INLINE u64 take_id(u32 kind, u32 numbered) {
    Context& own = context();
    if (!own.is_rehearsal && own.ids_taken[numbered] >= own.ids_end[numbered]) {
        raise(*own.control, STRAY_ID, own.function, kind, 0);
    }
    return own.control->kinds[kind].next_id + own.ids_taken[numbered]++;
}

// The place of an element in an agent's array, whose elements lie a buffer's length apart.
template <class A> CF_INLINE u64 element_of(const void* array, u32 element) {
    if (element >= A::SHORTEST_ARRAY) {
        const Context& own = context();
        if (element >= A::length_of(*static_cast<const typename A::Buffer*>(own.buffer), array)) {
            raise(*own.control, NO_SUCH_ELEMENT, own.function, A::KIND, element);
            return 0;
        }
    }
    return u64(element) * A::CAPACITY;
}

// By bits, so that a variable that was not touched costs nothing.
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
