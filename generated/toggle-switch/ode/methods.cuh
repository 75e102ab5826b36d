// One attempt at a step, by each method. It starts from step.first, whose rates are `slope`, and
// leaves the new state in `last`, its rates in `ending`, the error estimate in k[7], and the dense output.
// The coefficients are those of Dormand and Prince (1980) and of Steinebach (2023).
#pragma once
#include "ode/linear.cuh"
#include "ode/tolerances.cuh"

namespace cf {

// c0 * k0[i] + c1 * k1[i] + ...
CF_INLINE double mix(u32 i, double c, const double* k) { return c * k[i]; }
template <class... Rest> CF_INLINE double mix(u32 i, double c, const double* k, Rest... rest) {
    return fused(c, k[i], mix(i, rest...));
}

namespace rodas {
CF_TABLE double TIME[8] = {0, 0.6358126895828704, 0.4095798393397535, 0.9769306725060716, 0.4288403609558664, 1, 1, 1};
CF_TABLE double DRIFT[5] = {0.21193756319429014, -0.42387512638858027, -0.3384627126235924, 1.8046452872882734,
                            2.325825639765069};
// Row STATE + s gives stage s its state, and row RATE + s its share of the earlier stages.
constexpr u32 STATE = 0, RATE = 5, DENSE = 13;
CF_TABLE double WEIGHTS[16][8] = {
    {},
    {3.0},
    {2.849394379747939, 0.45842242204463923},
    {-6.954028509809101, 2.489845061869568, -10.358996098473584},
    {2.8029986275628964, 0.5072464736228206, -0.3988312541770524, -0.04721187230404641},
    {-7.502846399306121, 2.561846144803919, -11.627539656261098, -0.18268767659942256, 0.030198172008377946},
    {-14.155112264123755},
    {-17.97296035885952, -2.859693295451294},
    {147.12150275711716, -1.41221402718213, 71.68940251302358},
    {165.43517024871676, -0.4592823456491126, 42.90938336958603, -5.961986721573306},
    {24.854864614690072, -3.0009227002832186, 47.4931110020768, 5.5814197821558125, -0.6610691825249471},
    {30.91273214028599, -3.1208243349937974, 77.79954646070892, 34.28646028294783, -19.097331116725623,
     -28.087943162872662},
    {37.80277123390563, -3.2571969029072276, 112.26918849496327, 66.9347231244047, -40.06618937091002,
     -54.66780262877968, -9.48861652309627},
    {25.948786856663858, -2.5579724845846235, 10.433815404888879, -2.3679251022685204, 0.524948541321073,
     1.1241088310450404, 0.4272876194431874, -0.17202221070155493},
    {-9.91568850695171, -0.9689944594115154, 3.0438037242978453, -24.495224566215796, 20.176138334709044,
     15.98066361424651, -6.789040303419874, -6.710236069923372},
    {11.419903575922262, 2.8879645146136994, 72.92137995996029, 80.12511834622643, -52.072871366152654,
     -59.78993625266729, -0.15582684282751913, 4.883087185713722},
};
}  // namespace rodas

// 1 / x to four digits, which is ample for weighing errors. It is the first round of `reciprocal`.
CF_INLINE double rough_reciprocal(double x) {
    const double guess = from_bits(Format<double>::RECIPROCAL - bits_of(x)), error = fused(-x, guess, 1.0);
    return fused(guess, fused(error, error, error), guess);
}

// How much longer the next step may be. Single precision is ample for that. Implicit steps are
// seldom rejected, so they keep a narrower margin.
CF_INLINE double growth(double mean_square_error, bool implicit) {
    const float square = float(least(greatest(mean_square_error, 1e-12), 1e12));
    return (implicit ? 0.96f : 0.9f) * CF_LIBM(exp2f)(CF_LIBM(log2f)(square) * -0.1f);
}

struct Attempt {
    Step step;
    Point last;
    Vector k[8], ending;
    Matrix matrix;
    double stiffness;  // the step times an estimate of the fastest rate
    bool unlocked;     // whether the switches on the solution follow it within the step
    bool is_timeless;  // whether the time is held still, while fast reactions find their equilibrium

    CF_INLINE double time_at(double fraction) const {
        return model::FAST && is_timeless ? step.start : fused(fraction, step.width, step.start);
    }

    // The rates at `last`.
    CF_INLINE void rates(double fraction, double* into) {
        if (model::STATE_SWITCHES > 0 && unlocked) set_switches(last, time_at(fraction), FIRST_STATE_SWITCH);
        model::rates(last, time_at(fraction), into);
    }

    CF_INLINE void euler(const double* slope) {
        CF_ALL(i) {
            last[i] = fused(step.width, slope[i], step.first[i]);
            step.shape[0][i] = last[i] - step.first[i];
            step.shape[1][i] = step.shape[2][i] = step.shape[3][i] = k[7][i] = 0;
        }
        rates(1, ending);
    }

    // Dormand and Prince's pair of orders 5 and 4.
    CF_INLINE void runge_kutta(const double* k0) {
        const double h = step.width;
        const Point& y = step.first;
        CF_ALL(i) last[i] = fused(h, mix(i, 1.0 / 5, k0), y[i]);
        rates(0.2, k[1]);
        CF_ALL(i) last[i] = fused(h, mix(i, 3.0 / 40, k0, 9.0 / 40, k[1]), y[i]);
        rates(0.3, k[2]);
        CF_ALL(i) last[i] = fused(h, mix(i, 44.0 / 45, k0, -56.0 / 15, k[1], 32.0 / 9, k[2]), y[i]);
        rates(0.8, k[3]);
        CF_ALL(i) {
            last[i] = fused(h, mix(i, 19372.0 / 6561, k0, -25360.0 / 2187, k[1], 64448.0 / 6561, k[2], -212.0 / 729, k[3]), y[i]);
        }
        rates(8.0 / 9, k[4]);
        CF_ALL(i) {
            const double sum = mix(i, 9017.0 / 3168, k0, -355.0 / 33, k[1], 46732.0 / 5247, k[2], 49.0 / 176, k[3], -5103.0 / 18656, k[4]);
            k[1][i] = last[i] = fused(h, sum, y[i]);
        }
        rates(1, k[5]);
        CF_ALL(i) {
            const double sum = mix(i, 35.0 / 384, k0, 500.0 / 1113, k[2], 125.0 / 192, k[3], -2187.0 / 6784, k[4], 11.0 / 84, k[5]);
            last[i] = fused(h, sum, y[i]);
        }
        rates(1, ending);

        CF_ALL(i) {
            const double rise = h * (ending[i] - k[5][i]);
            k[1][i] = last[i] - k[1][i];
            const double change = last[i] - y[i], bend = fused(h, k0[i], -change);
            step.shape[0][i] = change;
            step.shape[1][i] = bend;
            step.shape[2][i] = fused(-h, ending[i], change) - bend;
            step.shape[3][i] = h * mix(i, -12715105075.0 / 11282082432, k0, 87487479700.0 / 32700410799, k[2],
                                       -10690763975.0 / 1880347072, k[3], 701980252875.0 / 199316789632, k[4],
                                       -1453857185.0 / 822651844, k[5], 69997945.0 / 29380423, ending);
            k[7][i] = h * mix(i, 71.0 / 57600, k0, -71.0 / 16695, k[2], 71.0 / 1920, k[3], -17253.0 / 339200, k[4],
                              22.0 / 525, k[5], -1.0 / 40, ending);
            k[2][i] = rise;
        }
    }

    // Rodas5P, a Rosenbrock pair of orders 5 and 4 that also solves algebraic equations.
    // The dense output is made only if it is wanted.
    CF_INLINE void rosenbrock(const double* slope, bool dense) {
        const double h = step.width, inverse = 1 / h;
        const Point& y = step.first;
        stiffness = h * matrix.factorise(y, step.start, inverse / rodas::DRIFT[0]);

        // The step times the rates' change with time alone, by a difference of second order.
        double* drift = ending;
        if constexpr (model::TIMED) {
            const double near = time_at(0x1p-14) - step.start, scale = near > 0 ? h / (2 * near) : 0;
            model::rates(y, step.start + near, k[0]);
            model::rates(y, step.start + 2 * near, k[1]);
            CF_ALL(i) drift[i] = (4 * (k[0][i] - slope[i]) - (k[1][i] - slope[i])) * scale;
        }
        CF_ALL(i) k[0][i] = -(model::TIMED ? fused(rodas::DRIFT[0], drift[i], slope[i]) : slope[i]);
        matrix.solve(k[0]);
        unroll<1, 8>([&](auto stage) CF_LAMBDA {
            constexpr u32 s = decltype(stage)::value;
            if constexpr (s < 6) CF_ALL(i) last[i] = y[i] + combine<rodas::STATE + s, s>(i);
            else CF_ALL(i) last[i] += k[s - 1][i];
            rates(rodas::TIME[s], k[s]);
            CF_ALL(i) {
                double right = fused(i < DIFFERENTIAL ? inverse : 0, combine<rodas::RATE + s, s>(i), k[s][i]);
                if constexpr (model::TIMED && s < 5) right = fused(rodas::DRIFT[s], drift[i], right);
                k[s][i] = -right;
                // Added up here, where the stages are at hand.
                if constexpr (s == 7) ending[i] = combine<rodas::DENSE + 2, 7>(i);
            }
            matrix.solve(k[s]);
        });
        const auto quartic = [&](u32 i) CF_LAMBDA {
            constexpr double weight = rodas::WEIGHTS[rodas::DENSE + 2][7];
            return -fused(weight, k[7][i], ending[i]);
        };
        if (dense) {
            CF_ALL(i) {
                step.shape[0][i] = (last[i] + k[7][i]) - y[i];
                step.shape[1][i] = combine<rodas::DENSE, 8>(i);
                step.shape[3][i] = quartic(i);
                step.shape[2][i] = combine<rodas::DENSE + 1, 8>(i) - step.shape[3][i];
            }
        } else if constexpr (CF_IN_REGISTERS) {
            CF_ALL(i) step.shape[0][i] = step.shape[1][i] = step.shape[2][i] = step.shape[3][i] = 0;
        }
        // A stiff unknown that follows time, or a slow one, is right at the end of any step, however
        // long. So the dense output's last term counts as an error too; it is at most a 16th of its
        // coefficient. Slow unknowns mostly keep the steps short enough, and then it is only a guard.
        CF_ALL(i) {
            last[i] += k[7][i];
            const double between = abs(quartic(i)) / 16;
            k[7][i] = model::TIMED ? abs(k[7][i]) + between : greatest(abs(k[7][i]), between / 32);
        }
        rates(1, ending);
    }

    // The first STAGES stages, weighted by a row of the table.
    template <u32 ROW, u32 STAGES> CF_INLINE double combine(u32 i) const {
        constexpr double weight = rodas::WEIGHTS[ROW][STAGES - 1];
        if constexpr (STAGES == 1) return weight * k[0][i];
        else return fused(weight, k[STAGES - 1][i], combine<ROW, STAGES - 1>(i));
    }

    // The error that the step may make in unknown i.
    CF_INLINE double tolerance(u32 i, double rtol, const Tolerances& absolute) const {
        return fused(rtol, greatest(abs(step.first[i]), abs(last[i])), absolute[i]);
    }

    // The square of unknown i's error in tolerances, or NaN if it or its rate is not finite.
    CF_INLINE double error_of(u32 i, double weight) const {
        const double error = k[7][i] * weight;
        return fused(error, error, fused(0.0, last[i], 0 * ending[i]));
    }

    // How far below 0 interpolation error alone can take unknown i, if the unknown is not negative at either end of the step.
    CF_INLINE double dip(u32 i, double rtol, const Tolerances& absolute) const {
        const double lower = least(step.first[i], last[i]), noise = 10 * rtol * greatest(step.first[i], last[i]);
        return lower < 0 ? 0 : 100 * absolute[i] + (lower <= noise ? noise : 0);
    }

    // The last two stages of a Runge-Kutta step are at the same time. So the difference of their
    // rates, left in k[2], over that of their states, left in k[1], shows the fastest rate.
    template <bool STIFFNESS> CF_INLINE double mean_square_error(double rtol, const Tolerances& absolute) {
        double sum = 0, rise = 0, run = 0;
        CF_SUMMING(i, sum, rise, run) {
            const double w = rough_reciprocal(tolerance(i, rtol, absolute));
            sum += error_of(i, w);
            if constexpr (STIFFNESS) {
                const double rates = w * k[2][i], states = w * k[1][i];
                rise = fused(rates, rates, rise);
                run = fused(states, states, run);
            }
        }
        if constexpr (STIFFNESS) stiffness = run > 1e-300 ? CF_LIBM(sqrtf)(float(rise * rough_reciprocal(run))) : 0;
        return sum * (1.0 / greatest(N, 1u));
    }
};

}  // namespace cf
