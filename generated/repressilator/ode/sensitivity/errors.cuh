// The error control of the sensitivities.
#pragma once
#include "ode/step_size.cuh"

namespace cf {

// The rows of `k` in which an attempted step leaves its error estimates, and an explicit step also the differences from
// which its stiffness is estimated.
constexpr u32 ERRORS = 7, RATE_DIFFERENCES = 2, STATE_DIFFERENCES = 1;

// A sensitivity's tolerance is `tangent_rtol` times its size, plus its variable's resolution times its parameter's scale. The
// resolution is the variable's absolute tolerance plus `relative_resolution` times its size.
#ifdef CF_EXPERIMENTS
// A fit needs its gradient less accurately than its objective. With these tolerances the state nearly always chooses the
// steps, and the tangents then follow about as closely. They still shorten steps where only they move, or would be unstable.
CF_INLINE double tangent_rtol(const Job& job) {
    constexpr double SLACK = 100, LOOSEST = 1e-3;
    return least(SLACK * job.rtol, greatest(job.rtol, LOOSEST));
}
constexpr double RESOLUTION_IN_RTOLS = 1;
#else
CF_INLINE double tangent_rtol(const Job& job) { return job.rtol; }
constexpr double RESOLUTION_IN_RTOLS = 1e-3;
#endif
CF_INLINE double relative_resolution(const Job& job) {
    constexpr double ROUNDING = 1e-13;
    return greatest(RESOLUTION_IN_RTOLS * job.rtol, ROUNDING);
}

// The scale is the largest relative change that the parameter has made to any variable, for each unit of its own, so a
// faint effect is followed as closely as a strong one. It is at most 1 over the parameter's size.
CF_INLINE Tangent scale_after(const Job& job, const Group& group, const double* resolutions) {
    Tangent largest{};
    CF_EACH(i) largest = greatest(largest, abs(group.end[i]) * rough_reciprocal(resolutions[i]));
    return least(greatest(group.scale, relative_resolution(job) * largest), group.max_scale);
}

template <bool STIFFNESS>
CF_INLINE ErrorSums<Tangent> error_sums(const Job& job, const Group& group, const VectorOf<Tangent>* k,
                                        const double* resolutions) {
    constexpr double MIN_TOLERANCE = 1e-150;  // for tangents that are all 0
    const double rtol = tangent_rtol(job);
    ErrorSums<Tangent> sums{};
    CF_EACH(i) {
        const Tangent size = greatest(abs(group.dx[i]), abs(group.end[i]));
        const Tangent weight = rough_reciprocal(rtol * size + (resolutions[i] * group.end_scale + MIN_TOLERANCE));
        const Tangent error = k[ERRORS][i] * weight;
        sums.squared_errors += error * error + 0.0 * group.end[i];
        if constexpr (STIFFNESS) {
            const Tangent rates = weight * k[RATE_DIFFERENCES][i], states = weight * k[STATE_DIFFERENCES][i];
            sums.rate_differences += rates * rates;
            sums.state_differences += states * states;
        }
    }
    return sums;
}

// The verdict on the attempts of all groups.
struct TangentVerdict {
    double error;      // the largest mean square error of any parameter, or infinity
    double stiffness;  // after explicit steps, the largest estimate of any parameter
    u32 undefined;     // 1 plus a state variable whose tangent, or its rate, is not finite at the step's start, or 0

    CF_INLINE void add(const ErrorSums<Tangent>& sums) {
        for (u32 lane = 0; lane != TANGENT_LANES; ++lane) {
            const ErrorSums<double> own{in_lane(lane, sums.squared_errors), in_lane(lane, sums.rate_differences),
                                        in_lane(lane, sums.state_differences)};
            error = own.squared_errors == own.squared_errors ? greatest(error, own.mean_square_error()) : infinity();
            stiffness = greatest(stiffness, own.stiffness());
        }
    }

    CF_INLINE void find_undefined(const Tangents& dx, const Tangent* rates) {
        CF_ROLLED for (u32 i = 0; i != N; ++i) {
            for (u32 lane = 0; lane != TANGENT_LANES; ++lane) {
                if (!is_finite(in_lane(lane, dx[i] + rates[i]))) undefined = greatest(undefined, i + 1);
            }
        }
    }
};

// Adds a group's attempt to the verdict. `k` holds its errors and differences as the methods leave them, and `rates` the
// tangents' rates at the step's start.
CF_INLINE void judge_group(const Job& job, Group& group, const VectorOf<Tangent>* k, const Tangent* rates,
                           const double* resolutions, bool is_implicit, TangentVerdict& verdict) {
    group.end_scale = scale_after(job, group, resolutions);
    const ErrorSums<Tangent> sums = model::METHOD == Method::Switching && !is_implicit
                                        ? error_sums<true>(job, group, k, resolutions)
                                        : error_sums<false>(job, group, k, resolutions);
    verdict.add(sums);
    if (verdict.error == infinity()) verdict.find_undefined(group.dx, rates);

    // An error that a shorter step hardly reduces is rounding, as where a parameter cancels out of the rates. Then its
    // apparent effect is no guide to the scale.
    constexpr double EXPECTED_FALL = 0.1;
    const Tangent error = sums.mean_square_error();
    group.scale = group.error > 1 && error > 1 && error > EXPECTED_FALL * group.error ? group.max_scale : group.scale;
    group.error = error;
}

}  // namespace cf
