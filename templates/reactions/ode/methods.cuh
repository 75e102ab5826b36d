// One attempt at a step, by each method. It starts from step.first, whose rates are `slope`, and
// leaves the new state in `last`, its rates in k[6], the error estimate in k[5], and the dense output.
// Coefficients are from Hairer, Norsett and Wanner, Solving Ordinary Differential Equations I and II.
#pragma once
#include "ode/linear.cuh"

namespace cf {

// c0 * k0[i] + c1 * k1[i] + ...
CF_INLINE double mix(u32 i, double c, const double* k) { return c * k[i]; }
template <class... Rest> CF_INLINE double mix(u32 i, double c, const double* k, Rest... rest) {
    return fused(c, k[i], mix(i, rest...));
}

struct Attempt {
    Step step;
    Point last;
    Vector k[7];
    Matrix matrix;
    double stiffness;  // the step times an estimate of the fastest rate

    CF_INLINE void rates(double fraction, double* into) { model::rates(last, fused(fraction, step.width, step.start), into); }

    CF_INLINE void euler(const double* slope) {
        CF_EACH(i) {
            last[i] = fused(step.width, slope[i], step.first[i]);
            step.shape[0][i] = last[i] - step.first[i];
            step.shape[1][i] = step.shape[2][i] = step.shape[3][i] = k[5][i] = 0;
        }
        rates(1, k[6]);
    }

    // Dormand and Prince's pair of orders 5 and 4.
    CF_INLINE void runge_kutta(const double* k0) {
        const double h = step.width;
        const Point& y = step.first;
        CF_EACH(i) last[i] = fused(h, mix(i, 1.0 / 5, k0), y[i]);
        rates(0.2, k[1]);
        CF_EACH(i) last[i] = fused(h, mix(i, 3.0 / 40, k0, 9.0 / 40, k[1]), y[i]);
        rates(0.3, k[2]);
        CF_EACH(i) last[i] = fused(h, mix(i, 44.0 / 45, k0, -56.0 / 15, k[1], 32.0 / 9, k[2]), y[i]);
        rates(0.8, k[3]);
        CF_EACH(i) {
            last[i] = fused(h, mix(i, 19372.0 / 6561, k0, -25360.0 / 2187, k[1], 64448.0 / 6561, k[2], -212.0 / 729, k[3]), y[i]);
        }
        rates(8.0 / 9, k[4]);
        CF_EACH(i) {
            const double sum = mix(i, 9017.0 / 3168, k0, -355.0 / 33, k[1], 46732.0 / 5247, k[2], 49.0 / 176, k[3], -5103.0 / 18656, k[4]);
            k[1][i] = last[i] = fused(h, sum, y[i]);
        }
        rates(1, k[5]);
        CF_EACH(i) {
            const double sum = mix(i, 35.0 / 384, k0, 500.0 / 1113, k[2], 125.0 / 192, k[3], -2187.0 / 6784, k[4], 11.0 / 84, k[5]);
            last[i] = fused(h, sum, y[i]);
        }
        rates(1, k[6]);

        // The last two stages are at the same time, so their difference shows the fastest rate.
        double rise = 0, run = 0;
        CF_EACH(i) {
            if constexpr (model::METHOD == Method::Switching) {
                const double weight = 1 / model::SIZES[i], slopes = weight * (k[6][i] - k[5][i]), states = weight * (last[i] - k[1][i]);
                rise = fused(slopes, slopes, rise);
                run = fused(states, states, run);
            }
            const double change = last[i] - y[i], bend = fused(h, k0[i], -change);
            step.shape[0][i] = change;
            step.shape[1][i] = bend;
            step.shape[2][i] = fused(-h, k[6][i], change) - bend;
            step.shape[3][i] = h * mix(i, -12715105075.0 / 11282082432, k0, 87487479700.0 / 32700410799, k[2],
                                       -10690763975.0 / 1880347072, k[3], 701980252875.0 / 199316789632, k[4],
                                       -1453857185.0 / 822651844, k[5], 69997945.0 / 29380423, k[6]);
            k[5][i] = h * mix(i, 71.0 / 57600, k0, -71.0 / 16695, k[2], 71.0 / 1920, k[3], -17253.0 / 339200, k[4],
                              22.0 / 525, k[5], -1.0 / 40, k[6]);
        }
        stiffness = run > 0 ? h * sqrt(rise / run) : 0;
    }

    // RODAS, a Rosenbrock pair of orders 4 and 3 that also solves algebraic equations.
    CF_INLINE void rosenbrock(const double* slope) {
        const double h = step.width, inverse = 1 / h;
        const Point& y = step.first;
        stiffness = h * matrix.factorise(y, step.start, 4 * inverse);

        // The step times the rates' change with time alone, by a difference of second order.
        double* drift = step.shape[3];
        if constexpr (model::TIMED) {
            const double near = (step.start + h * 0x1p-12) - step.start;
            model::rates(y, step.start + near, k[0]);
            model::rates(y, step.start + 2 * near, k[1]);
            CF_EACH(i) drift[i] = near > 0 ? (4 * (k[0][i] - slope[i]) - (k[1][i] - slope[i])) * (h / (2 * near)) : 0;
        }
        // Completes stage s from the rates in k[s].
        const auto solve = [&](u32 s, double drifting, auto earlier) CF_LAMBDA {
            CF_EACH(i) {
                if (s > 0 && i < DIFFERENTIAL) k[s][i] = fused(inverse, earlier(i), k[s][i]);
                if (model::TIMED && drifting != 0) k[s][i] = fused(drifting, drift[i], k[s][i]);
            }
            matrix.solve(k[s]);
        };
        CF_EACH(i) k[0][i] = slope[i];
        solve(0, 0.25, [](u32) { return 0.0; });
        CF_EACH(i) last[i] = fused(1.544, k[0][i], y[i]);
        rates(0.386, k[1]);
        solve(1, -0.1043, [&](u32 i) CF_LAMBDA { return mix(i, -5.6688, k[0]); });
        CF_EACH(i) last[i] = y[i] + mix(i, 0.9466785280815826, k[0], 0.2557011698983284, k[1]);
        rates(0.21, k[2]);
        solve(2, 0.1035, [&](u32 i) CF_LAMBDA { return mix(i, -2.430093356833875, k[0], -0.2063599157091915, k[1]); });
        CF_EACH(i) last[i] = y[i] + mix(i, 3.314825187068521, k[0], 2.896124015972201, k[1], 0.9986419139977817, k[2]);
        rates(0.63, k[3]);
        solve(3, -0.0362, [&](u32 i) CF_LAMBDA {
            return mix(i, -0.1073529058151375, k[0], -9.594562251023355, k[1], -20.47028614809616, k[2]);
        });
        CF_EACH(i) {
            last[i] = y[i] + mix(i, 1.221224509226641, k[0], 6.019134481288629, k[1], 12.53708332932087, k[2], -0.687886036105895, k[3]);
        }
        rates(1, k[4]);
        solve(4, 0, [&](u32 i) CF_LAMBDA {
            return mix(i, 7.496443313967647, k[0], -10.24680431464352, k[1], -33.99990352819905, k[2], 11.7089089320616, k[3]);
        });
        CF_EACH(i) last[i] += k[4][i];
        rates(1, k[5]);
        solve(5, 0, [&](u32 i) CF_LAMBDA {
            return mix(i, 8.083246795921522, k[0], -7.981132988064893, k[1], -31.52159432874371, k[2], 16.31930543123136, k[3],
                       -6.058818238834054, k[4]);
        });
        CF_EACH(i) {
            last[i] += k[5][i];
            step.shape[0][i] = last[i] - y[i];
            step.shape[1][i] = mix(i, 10.12623508344586, k[0], -7.487995877610167, k[1], -34.80091861555747, k[2],
                                   -7.992771707568823, k[3], 1.025137723295662, k[4]);
            step.shape[2][i] = mix(i, -0.6762803392801253, k[0], 6.087714651680015, k[1], 16.43084320892478, k[2],
                                   24.76722511418386, k[3], -6.594389125716872, k[4]);
            step.shape[3][i] = 0;
        }
        rates(1, k[6]);
    }

    // The square of unknown i's error in tolerances, or NaN if it or its rate is not finite.
    CF_INLINE double error_of(u32 i, double rtol, double atol) const {
        const double size = greatest(abs(step.first[i]), abs(last[i]));
        const double error = k[5][i] * reciprocal(fused(rtol, size, atol * model::SIZES[i]) + 1e-300);
        return fused(error, error, fused(0.0, last[i], 0 * k[6][i]));
    }

    CF_INLINE double mean_square_error(double rtol, double atol) const {
        double sum = 0;
        CF_EACH(i) sum += error_of(i, rtol, atol);
        return sum * (1.0 / greatest(N, 1u));
    }
};

}  // namespace cf
