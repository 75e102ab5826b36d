// The solver's own functions that the rates, their Jacobian and the steppers call, for vectors of lanes.
#pragma once
#include "common/lane_math.cuh"
#include "common/table.cuh"

namespace cf {

CF_INLINE Lanes finite(Lanes x) { return abs(x) < infinity() ? x : 0; }
CF_INLINE Lanes invert(Lanes pivot) { return 1 / pivot; }
CF_INLINE Lanes reciprocal(Lanes x) { return 1 / x; }
CF_INLINE Lanes rough_sqrt(Lanes x) { return sqrt(x); }

CF_INLINE LaneWords no_signs(Lanes) { return LaneWords{}; }
CF_INLINE LaneWords with_sign(LaneWords signs, Operand value) {
    return signs + signs + signs - LaneWords(value.lanes < 0);
}

CF_INLINE Lanes blend(Operand weight, Operand then, Operand otherwise) {
    const Lanes w = weight.lanes, a = then.lanes, b = otherwise.lanes;
    return w == 1 ? a : w == 0 ? b : b + w * (a - b);
}

CF_INLINE Lanes ramp(Operand regime, Operand depth, Operand width) {
    // A regime halfway between two whole numbers is 0.5 from the nearest.
    const Lanes size = abs(regime.lanes), nearest = (size + 0x1p52) - 0x1p52;
    const LaneTruth is_in_layer = width.lanes > 0 && abs(size - nearest) == 0.5;
    return is_in_layer ? regime.lanes - 0.5 + depth.lanes / width.lanes : regime.lanes;
}

CF_INLINE Lanes locked_max(Operand regime, Operand a, Operand b) {
    return regime.lanes == 1 ? a.lanes : regime.lanes == 0 ? b.lanes : max(a, b);
}
CF_INLINE Lanes locked_min(Operand regime, Operand a, Operand b) {
    return regime.lanes == 1 ? a.lanes : regime.lanes == 0 ? b.lanes : min(a, b);
}

CF_INLINE Lanes clip_noise(Operand value, Operand noise) {
    return value.lanes < 0 && !(value.lanes < -noise.lanes) ? 0 : value.lanes;
}

template <u32 N> CF_INLINE Lanes table_search(const double (&edges)[N], Lanes keys) {
    return by_lane(ALL_LANES, keys, [&](double key) { return table_search(edges, key); }, keys);
}
template <u32 N> CF_INLINE Lanes table_entry(const double (&values)[N], Lanes rows) {
    return by_lane(ALL_LANES, rows, [&](double row) { return table_entry(values, row); }, rows);
}

// An array of vectors whose elements can also be given a double, as a constant rate or derivative is.
struct LaneOutput {
    struct Element {
        Lanes& lanes;
        CF_INLINE operator Lanes() const { return lanes; }
        CF_INLINE void operator=(Operand value) const { lanes = value.lanes; }
        CF_INLINE void operator+=(Operand value) const { lanes += value.lanes; }
        CF_INLINE void operator-=(Operand value) const { lanes -= value.lanes; }
        CF_INLINE void operator*=(Operand value) const { lanes *= value.lanes; }
    };
    Lanes* array;
    CF_INLINE Element operator[](u32 i) const { return {array[i]}; }
};
CF_INLINE LaneOutput as_output(Lanes* array) { return {array}; }

}  // namespace cf
