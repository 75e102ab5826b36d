// A run's random streams, and the random numbers of one firing.
#pragma once
#include "common/distributions.cuh"

namespace cf {

// Stream 2 is `Random::STREAM`. A large network's leaps have two streams for each channel.
constexpr u32 FIRING_STREAM = 0, THINNING_STREAM = 1, LEAP_STREAM = 3, FIRST_CHANNEL_STREAM = 4;

template <class T> struct DrawOf {
    T wait;  // exponential with mean 1, for the waiting time
    T pick;  // uniform, for choosing the channel
};

template <class T> CF_INLINE DrawOf<T> draw(const Key& key, u32 run, u64 number) {
    const RandomBits bits = philox(key, run, FIRING_STREAM, number);
    return {exponential<T>(bits.first), uniform<T>(bits.second)};
}

}  // namespace cf
