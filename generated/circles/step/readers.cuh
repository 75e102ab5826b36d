// Iterators over message lists, one for each kind of partitioning. `next` copies the next message, if there is
// one. No iterator waits for another thread, so an agent function may leave its message loop at any time.
#pragma once
#include "step/blocks.cuh"

namespace cf {

// The address of a run's messages or bins. ptxas would work it out anew each time that it is used, which it cannot do
// once the address has been through a shuffle.
template <class T> CF_INLINE T* in_registers(void* address) {
#ifdef __CUDACC_RTC__
    address = __cvta_global_to_generic(__shfl_sync(__activemask(), __cvta_generic_to_global(address), threadIdx.x % LANES));
#endif
    return static_cast<T*>(address);
}

// No partitioning: every message, in the order of output.
template <class M> struct BruteForceReader {
    using Message = typename M::Message;
    const Message *all, *at, *end;
    u32 count, taken;

    CF_INLINE void attach(const MessageList& list, u32 message_count, u32) {
        all = at = end = static_cast<const Message*>(list.messages);
        count = taken = message_count;
    }

    CF_INLINE void start() {
        at = end;
        taken = 0;
    }

#ifdef __CUDACC__
    static constexpr u32 TILE_BYTES = 2048;  // of shared memory, for each warp
    static constexpr u32 TILE = sizeof(Message) < TILE_BYTES ? TILE_BYTES / sizeof(Message) : 1;

    CF_INLINE bool next(Message& into) {
        if (u32(u64(at)) == u32(u64(end)) && !refill()) return false;
        into = *at++;
        return true;
    }

    // Moves on to the next tile of messages. If all lanes of the warp are here at the same message, none still
    // reads the previous tile, and they load the next into shared memory. Otherwise each lane reads the list in
    // global memory.
    CF_INLINE bool refill() {
        __shared__ Message tiles[AGENT_THREADS / LANES][TILE];
        if (taken == count) return false;
        const u32 size = least(TILE, count - taken);
        at = all + taken;
        if (__activemask() == ALL_LANES && __all_sync(ALL_LANES, taken == __shfl_sync(ALL_LANES, taken, 0))) {
            Message* tile = tiles[threadIdx.x / LANES];
            __syncwarp();
            for (u32 i = threadIdx.x % LANES; i < size; i += LANES) tile[i] = at[i];
            __syncwarp();
            at = tile;
        }
        end = at + size;
        taken += size;
        return true;
    }
#else
    CF_INLINE bool next(Message& into) {
        if (at == end) {
            if (taken == count) return false;
            at = all;
            end = all + count;
            taken = count;
        }
        into = *at++;
        return true;
    }
#endif
};

// The bin of a coordinate, before wrapping. Coordinates two or more bins outside the bounds all behave alike.
CF_INLINE int bin_along(float position, float low, float high, int bins) {
    const float bin = (position - low) * float(bins) / (high - low);
    return !(bin >= -1.0f) ? -2 : bin < 0.0f ? -1 : bin >= float(bins + 1) ? bins + 1 : int(bin);
}

// As in FLAME GPU, any bin below the range wraps to the last bin, and any above it to the first.
CF_INLINE u32 wrap(int bin, int bins) { return bin < 0 ? bins - 1 : bin >= bins ? 0 : bin; }

// Spatial partitioning: the 27 bins around a point, or 9 in a plane, with x changing fastest. Three bins that are
// adjacent in memory are read as one strip.
template <class M> struct SpatialReader {
    using Message = typename M::Message;
    static constexpr u32 AROUND = M::Z_BINS == 1 ? 9 : 27;
    const Message* sorted;
    const u32* starts;
    u32 count, at, end, next_at, next_end, visited;
    int x, y, z;

    static CF_INLINE u32 bin_at(int x, int y, int z) {
        return (wrap(z, M::Z_BINS) * M::Y_BINS + wrap(y, M::Y_BINS)) * M::X_BINS + wrap(x, M::X_BINS);
    }

    CF_INLINE void locate(float at_x, float at_y, float at_z) {
        x = bin_along(at_x, M::X_LOW, M::X_HIGH, M::X_BINS);
        y = bin_along(at_y, M::Y_LOW, M::Y_HIGH, M::Y_BINS);
        z = M::Z_BINS == 1 ? 0 : bin_along(at_z, M::Z_LOW, M::Z_HIGH, M::Z_BINS);
    }

    static CF_INLINE u32 bin_of(const Message& message) {
        SpatialReader place;
        place.locate(float(message.x), float(message.y), float(message.z));
        return bin_at(place.x, place.y, place.z);
    }

    CF_INLINE void attach(const MessageList& list, u32 message_count, u32) {
        sorted = in_registers<const Message>(list.sorted);
        starts = in_registers<const u32>(list.starts);
        count = message_count;
        at = end = next_at = next_end = x = y = z = 0;
        visited = AROUND + 1;
    }

    CF_INLINE void start(float at_x, float at_y, float at_z) {
        locate(at_x, at_y, at_z);
        at = end = 0;
        visited = count ? 0 : AROUND;
        look_ahead();
    }

    // Loads the bounds of the next strip while the current one is read.
    CF_INLINE void look_ahead() {
        if (visited == AROUND) return void(++visited);
        // For these small numbers, n * 11 >> 5 is n / 3.
        const u32 row = visited * 11 >> 5, plane = row * 11 >> 5;
        const u32 bin = bin_at(x - 1 + int(visited - 3 * row), y - 1 + int(row - 3 * plane), z - 1 + int(plane));
        const u32 width = x >= 1 && x < M::X_BINS - 1 ? 3 : 1;
        next_at = starts[bin];
        next_end = starts[bin + width];
        visited += width;
    }

    CF_INLINE bool next(Message& into) {
        while (at == end) {
            if (visited > AROUND) return false;
            at = next_at;
            end = next_end;
            look_ahead();
        }
        into = sorted[at++];
        return true;
    }
};

// Graph edge partitioning: the messages of one edge.
template <class M> struct EdgeReader {
    using Message = typename M::Message;
    const Message* sorted;
    const u32* starts;
    u32 count, at, end;

    static CF_INLINE u32 bin_of(const Message& message) { return u32(least(M::edge(message), u64(NONE))); }

    CF_INLINE void attach(const MessageList& list, u32 message_count, u32) {
        sorted = in_registers<const Message>(list.sorted);
        starts = in_registers<const u32>(list.starts);
        count = message_count;
        at = end = 0;
    }

    CF_INLINE void start(u32 edge) {
        const bool is_there = count && edge < M::BINS;
        at = is_there ? starts[edge] : 0;
        end = is_there ? starts[edge + 1] : 0;
    }

    CF_INLINE bool next(Message& into) {
        if (at == end) return false;
        into = sorted[at++];
        return true;
    }
};

// Discrete partitioning: the square of cells around a cell of a torus, row by row. The centre is left out unless
// the radius is 0.
template <class M> struct DiscreteReader {
    using Message = typename M::Message;
    static constexpr int WIDTH = M::WIDTH, RADIUS = M::RADIUS;
    const Message* cells;
    u32 own_cell;
    int x, y, dx, dy;

    CF_INLINE void attach(const MessageList& list, u32, u32 cell) {
        cells = in_registers<const Message>(list.messages);
        own_cell = cell;
        x = y = 0;
        dx = dy = RADIUS;
    }

    CF_INLINE void start(bool around_own_cell, int at_x, int at_y) {
        around_own_cell &= own_cell != NONE;
        x = around_own_cell ? int(own_cell % WIDTH) : (at_x % WIDTH + WIDTH) % WIDTH;
        y = around_own_cell ? int(own_cell / WIDTH % WIDTH) : (at_y % WIDTH + WIDTH) % WIDTH;
        dx = -RADIUS - 1;
        dy = -RADIUS;
    }

    static CF_INLINE u32 on_torus(int at) { return at < 0 ? at + WIDTH : at >= WIDTH ? at - WIDTH : at; }

    CF_INLINE bool next(Message& into) {
        if (dx == RADIUS) {
            if (dy == RADIUS) return false;
            dx = -RADIUS - 1;
            ++dy;
        }
        dx += RADIUS > 0 && dx == -1 && dy == 0 ? 2 : 1;
        into = cells[on_torus(y + dy) * WIDTH + on_torus(x + dx)];
        return true;
    }
};

}  // namespace cf
