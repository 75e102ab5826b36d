// One attempted step of each integration method. It starts from `step.x0`, whose derivatives are `dxdt`. It leaves the
// new state in `x1`, its derivatives in `dxdt1`, the error estimate in `k[7]` and the dense output in `step.dense`. The
// coefficients are from Dormand and Prince (1980) and Steinebach (2023).
#pragma once
#include "ode/linear.cuh"
#include "ode/tolerances.cuh"
#ifdef CF_SENSITIVITIES
#include "ode/sensitivity/state.cuh"
#endif

namespace cf {

// The tableau of Dormand and Prince. Row s gives the state of stage s.
namespace dopri {
CF_TABLE double C[7] = {0, 0.2, 0.3, 0.8, 8.0 / 9, 1, 1};
constexpr u32 DENSE_ROW = 7, ERROR_ROW = 8;
CF_TABLE double TABLEAU[9][7] = {
    {},
    {1.0 / 5},
    {3.0 / 40, 9.0 / 40},
    {44.0 / 45, -56.0 / 15, 32.0 / 9},
    {19372.0 / 6561, -25360.0 / 2187, 64448.0 / 6561, -212.0 / 729},
    {9017.0 / 3168, -355.0 / 33, 46732.0 / 5247, 49.0 / 176, -5103.0 / 18656},
    {35.0 / 384, 0, 500.0 / 1113, 125.0 / 192, -2187.0 / 6784, 11.0 / 84},
    {-12715105075.0 / 11282082432, 0, 87487479700.0 / 32700410799, -10690763975.0 / 1880347072,
     701980252875.0 / 199316789632, -1453857185.0 / 822651844, 69997945.0 / 29380423},
    {71.0 / 57600, 0, -71.0 / 16695, 71.0 / 1920, -17253.0 / 339200, 22.0 / 525, -1.0 / 40},
};
}  // namespace dopri

// The sum of the given stages for variable i, weighted by a row of that tableau.
template <u32 ROW, u32 STAGE = 0, class Real, class... Rest>
CF_INLINE Real explicit_sum(u32 i, const Real* k, const Rest*... rest) {
    constexpr double weight = dopri::TABLEAU[ROW][STAGE];
    if constexpr (sizeof...(rest) == 0) return weight * k[i];
    else if constexpr (weight == 0) return explicit_sum<ROW, STAGE + 1>(i, rest...);
    else return fused(weight, k[i], explicit_sum<ROW, STAGE + 1>(i, rest...));
}

// The tableau of Rodas5P.
namespace rodas {
// c_i: the time of each stage, as a fraction of the step.
CF_TABLE double C[8] = {0, 0.6358126895828704, 0.4095798393397535, 0.9769306725060716, 0.4288403609558664, 1, 1, 1};
// gamma_i: the weight of df/dt in each stage. The first is also the method's diagonal coefficient, gamma.
CF_TABLE double GAMMA[5] = {0.21193756319429014, -0.42387512638858027, -0.3384627126235924, 1.8046452872882734,
                            2.325825639765069};
// Row A_ROWS + s holds a_sj, which give the state of stage s. Row COUPLING_ROWS + s holds C_sj, the weights of the
// earlier stages in its right-hand side. The three rows from DENSE_ROWS give the dense output.
constexpr u32 A_ROWS = 0, COUPLING_ROWS = 5, DENSE_ROWS = 13;
CF_TABLE double TABLEAU[16][8] = {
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

// 1 / x to four digits, which is enough for weighting errors. It is the first iteration of `reciprocal`.
template <class Real> CF_INLINE Real rough_reciprocal(Real x) {
    const Real guess = from_bits(Format<double>::RECIPROCAL - bits_of(x)), error = fused(-x, guess, 1.0);
    return fused(guess, fused(error, error, error), guess);
}

// The next four functions are for one run. ode/vector/ has their counterparts for lanes.
CF_INLINE double rough_sqrt(double x) {
#ifdef __CUDACC_RTC__
    float root = 0;
    asm("sqrt.approx.f32 %0, %1;" : "=f"(root) : "f"(float(x)));
    return root;
#else
    return CF_LIBM(sqrtf)(float(x));
#endif
}

CF_INLINE bool any_sign_bit(const State& x) {
    u64 bits = 0;
    CF_EACH(i) bits |= bits_of(x[i]);
    return bits >> 63;
}

CF_INLINE void follow_switches(State& x, double time, u32 /*unlocked*/) { set_switches(x, time, FIRST_STATE_SWITCH); }

// The layout `block` seldom calls this, and compiles sooner with one copy of it.
#ifdef CF_LAYOUT_block
static CF_COLD
#else
CF_INLINE
#endif
void evaluate_rates(const State& x, double time, double* into) { model::rates(branch_free(x), time, into); }

// An implicit step needs h times the partial derivative of the rates by time. That is a one-sided difference of second
// order times its scale, from the rates at the step's start and `dt` and twice `dt` later.
constexpr double DIFFERENCE_STEP = 0x1p-14;  // `dt` as a fraction of h
template <class Real> CF_INLINE Real difference_scale(Real h, Real dt) { return dt > 0 ? h / (2 * dt) : 0; }
template <class Real> CF_INLINE Real one_sided_difference(Real now, Real later, Real latest) {
    return 4 * (later - now) - (latest - now);
}

// The error of an implicit step in one variable, from its last stage and the quartic term of its dense output.
//
// A stiff variable that tracks time or a slow variable is accurate at the end of any step, however long, but
// not in between. So the quartic term counts as an error too. If the rates do not read time, the
// slow variables usually keep steps short enough, and the term is only a safeguard with a small weight.
template <class Real> CF_INLINE Real implicit_error(Real last_stage, Real quartic) {
    constexpr double QUARTIC_DIVISOR = 16;  // f^2 (1 - f)^2 is at most 1/16
    constexpr double SAFEGUARD_DIVISOR = 32;
#ifdef CF_HYBRID
    constexpr bool IS_SAFEGUARD = false;  // firings start fast transients, and propensities read the dense output
#else
    constexpr bool IS_SAFEGUARD = !model::RATES_READ_TIME;
#endif
    const Real interpolation_error = abs(quartic) / QUARTIC_DIVISOR;
    return IS_SAFEGUARD ? greatest(abs(last_stage), interpolation_error / SAFEGUARD_DIVISOR)
                        : abs(last_stage) + interpolation_error;
}

// Limits on the ratio of the next step size to the last.
constexpr double MIN_STEP_FACTOR = 0.2;
constexpr int MAX_EXPLICIT_STEP_FACTOR = 10, MAX_IMPLICIT_STEP_FACTOR = 6;
constexpr int MAX_DELAY_STEP_FACTOR = 2;  // for either method, in a model with delays

// The factor on the step size that the error asks for: safety * error^(-1/5). Single precision is enough for it.
CF_INLINE double step_factor(double mean_square_error, bool implicit) {
    // Implicit steps are seldom rejected, so their safety factor is nearer 1.
    constexpr float EXPLICIT_SAFETY = 0.9f, IMPLICIT_SAFETY = 0.96f;
    constexpr float EXPONENT = -0.1f;                        // -1/5, halved because the error is squared
    constexpr double MIN_SQUARE = 1e-12, MAX_SQUARE = 1e12;  // keep the error within the range of a float
    const float square = float(least(greatest(mean_square_error, MIN_SQUARE), MAX_SQUARE));
#ifdef __CUDACC_RTC__
    const float power = __powf(square, EXPONENT);
#else
    const float power = CF_LIBM(exp2f)(CF_LIBM(log2f)(square) * EXPONENT);
#endif
    return (implicit ? IMPLICIT_SAFETY : EXPLICIT_SAFETY) * power;
}

// Sums over the state variables, each divided by its tolerance and squared. The last two stages of a Dormand-Prince step
// are at the same time, and the differences are between them: of h times their derivatives, and of their states.
template <class Real> struct ErrorSums {
    Real squared_errors, rate_differences, state_differences;

    CF_INLINE Real mean_square_error() const { return squared_errors * (1.0 / greatest(N, 1u)); }

    // h times an estimate of the fastest rate.
    CF_INLINE Real stiffness() const {
        constexpr double MIN_DIVISOR = 1e-300;  // the reciprocal of anything smaller could overflow
        return state_differences > MIN_DIVISOR ? rough_sqrt(rate_differences * rough_reciprocal(state_differences)) : 0;
    }
};

template <class Real, class Held = AllVariables> struct AttemptOf {
    static constexpr u32 N = Held::N;
    using Tolerances = TolerancesOf<Real, Held>;

    StepOf<Real, Held> step;
    StateOf<Real, Held> x1;  // the state of the current stage, and finally of the step's end
    VectorOf<Real, N> k[8], dxdt1;
    MatrixOf<Real, Held> matrix;
    Real stiffness;       // h times an estimate of the fastest rate
    u32 unlocked;         // a bit for each run whose state-dependent switches are re-evaluated at every stage
    bool is_time_frozen;  // true while fast reactions are brought to equilibrium
    CF_WITH_TANGENTS(TapeOf<Held> tape;)

    CF_INLINE Real time_at(double fraction) const {
        return model::HAS_FAST_REACTIONS && is_time_frozen ? step.start : fused(fraction, step.h, step.start);
    }

    // Evaluates the derivatives at `x1`, at the given fraction of the step.
    CF_INLINE void rates(double fraction, Real* into) {
        if (model::STATE_SWITCHES > 0 && unlocked) follow_switches(x1, time_at(fraction), unlocked);
        CF_WITH_TANGENTS(tape.pass_stage(x1);)
        evaluate_rates(x1, time_at(fraction), into);
    }

    CF_INLINE void euler(const Real* dxdt) {
        CF_ALL(i) {
            x1[i] = fused(step.h, dxdt[i], step.x0[i]);
            step.dense[0][i] = x1[i] - step.x0[i];
            step.dense[1][i] = step.dense[2][i] = step.dense[3][i] = k[7][i] = Real{};
        }
        rates(1, dxdt1);
    }

    // Dormand and Prince's pair of orders 5 and 4.
    CF_INLINE void dormand_prince(const Real* k0) {
        const Real h = step.h;
        const auto& x0 = step.x0;
        CF_ALL(i) x1[i] = fused(h, explicit_sum<1>(i, k0), x0[i]);
        rates(dopri::C[1], k[1]);
        CF_ALL(i) x1[i] = fused(h, explicit_sum<2>(i, k0, k[1]), x0[i]);
        rates(dopri::C[2], k[2]);
        CF_ALL(i) x1[i] = fused(h, explicit_sum<3>(i, k0, k[1], k[2]), x0[i]);
        rates(dopri::C[3], k[3]);
        CF_ALL(i) x1[i] = fused(h, explicit_sum<4>(i, k0, k[1], k[2], k[3]), x0[i]);
        rates(dopri::C[4], k[4]);
        CF_ALL(i) k[1][i] = x1[i] = fused(h, explicit_sum<5>(i, k0, k[1], k[2], k[3], k[4]), x0[i]);
        rates(1, k[5]);
        CF_ALL(i) x1[i] = fused(h, explicit_sum<6>(i, k0, k[1], k[2], k[3], k[4], k[5]), x0[i]);
        rates(1, dxdt1);

        CF_ALL(i) {
            const Real rate_difference = h * (dxdt1[i] - k[5][i]);
            k[1][i] = x1[i] - k[1][i];
            const Real change = x1[i] - x0[i], bend = fused(h, k0[i], -change);
            step.dense[0][i] = change;
            step.dense[1][i] = bend;
            step.dense[2][i] = fused(-h, dxdt1[i], change) - bend;
            step.dense[3][i] = h * explicit_sum<dopri::DENSE_ROW>(i, k0, k[1], k[2], k[3], k[4], k[5], dxdt1);
            k[7][i] = h * explicit_sum<dopri::ERROR_ROW>(i, k0, k[1], k[2], k[3], k[4], k[5], dxdt1);
            k[2][i] = rate_difference;
        }
    }

    // Rodas5P, a Rosenbrock pair of orders 5 and 4 that also solves algebraic equations.
    // The dense output is computed only if `needs_dense`.
    CF_INLINE void rosenbrock(const Real* dxdt, bool needs_dense) {
        const Real h = step.h, inverse_h = 1 / h;
        const auto& x0 = step.x0;
        stiffness = h * matrix.factorise(x0, step.start, inverse_h / rodas::GAMMA[0]);

        Real* h_dfdt = dxdt1;
        if constexpr (model::RATES_READ_TIME) {
            const Real dt = time_at(DIFFERENCE_STEP) - step.start, scale = difference_scale(h, dt);
            evaluate_rates(x0, step.start + dt, k[0]);
            evaluate_rates(x0, step.start + 2 * dt, k[1]);
            CF_ALL(i) h_dfdt[i] = one_sided_difference(dxdt[i], k[0][i], k[1][i]) * scale;
        }
        CF_ALL(i) k[0][i] = -(model::RATES_READ_TIME ? fused(rodas::GAMMA[0], h_dfdt[i], dxdt[i]) : dxdt[i]);
        matrix.solve(k[0]);
        CF_WITH_TANGENTS(tape.pass_solution(0, k[0]);)
        later_stages(inverse_h, h_dfdt);
        const auto quartic = [&](u32 i) CF_LAMBDA { return -add_stage<rodas::DENSE_ROWS + 2, 7>(i, k[DENSE_SUMS + 2][i]); };
        if (needs_dense) {
            CF_ALL(i) {
                step.dense[0][i] = (x1[i] + k[7][i]) - x0[i];
                step.dense[1][i] = add_stage<rodas::DENSE_ROWS, 7>(i, k[DENSE_SUMS][i]);
                step.dense[3][i] = quartic(i);
                step.dense[2][i] = add_stage<rodas::DENSE_ROWS + 1, 7>(i, k[DENSE_SUMS + 1][i]) - step.dense[3][i];
            }
        } else if constexpr (CF_IN_REGISTERS) {
            CF_ALL(i) step.dense[0][i] = step.dense[1][i] = step.dense[2][i] = step.dense[3][i] = Real{};
        }
        CF_ALL(i) {
            x1[i] += k[7][i];
            k[7][i] = implicit_error(k[7][i], quartic(i));
        }
        rates(1, dxdt1);
    }

    // `sum` plus a stage of variable i, weighted by a row of the tableau.
    template <u32 ROW, u32 STAGE> CF_INLINE Real add_stage(u32 i, Real sum) const {
        constexpr double weight = rodas::TABLEAU[ROW][STAGE];
        return fused(weight, k[STAGE][i], sum);
    }

    // `later_stages` solves the stages 1 to 7 of Rodas5P. From k[DENSE_SUMS] on, it leaves the sums of the stages 0 to 6
    // for the three rows of the dense output.
    static constexpr u32 DENSE_SUMS = 1;
#ifdef CF_DRAFT
    // The same arithmetic as below, in a loop that compiles sooner.
    void later_stages(Real inverse_h, const Real* h_dfdt) {
        for (u32 s = 1; s != 8; ++s) {
            CF_ALL(i) x1[i] = s < 6 ? step.x0[i] + combine(rodas::A_ROWS + s, s, i) : x1[i] + k[s - 1][i];
            rates(rodas::C[s], k[s]);
            CF_ALL(i) {
                const Real coupling = combine(rodas::COUPLING_ROWS + s, s, i);
                const Real rhs = fused(i < DIFFERENTIAL ? inverse_h : Real{}, coupling, k[s][i]);
                k[s][i] = -(model::RATES_READ_TIME && s < 5 ? fused(rodas::GAMMA[s], h_dfdt[i], rhs) : rhs);
            }
            matrix.solve(k[s]);
            CF_WITH_TANGENTS(tape.pass_solution(s, k[s]);)
        }
        CF_ALL(i) {
            Real sums[3];
            for (u32 row = 0; row != 3; ++row) sums[row] = combine(rodas::DENSE_ROWS + row, 7, i);
            for (u32 row = 0; row != 3; ++row) k[DENSE_SUMS + row][i] = sums[row];
        }
    }

    CF_COLD Real combine(u32 row, u32 stages, u32 i) const {
        Real sum = rodas::TABLEAU[row][0] * k[0][i];
        for (u32 stage = 1; stage != stages; ++stage) sum = fused(rodas::TABLEAU[row][stage], k[stage][i], sum);
        return sum;
    }
#else
    CF_INLINE void later_stages(Real inverse_h, const Real* h_dfdt) {
        // After stage 5, what later stages and the dense output need of the earlier stages is summed. A GPU then
        // keeps fewer vectors in its registers.
        constexpr u32 COUPLING_7 = 0, COUPLING_6 = 4;  // where in `k` the sums for those stages lie
        const auto& x0 = step.x0;
        unroll<1, 8>([&](auto stage) CF_LAMBDA {
            constexpr u32 s = decltype(stage)::value;
            CF_ALL(i) {
                if constexpr (s < 6) x1[i] = x0[i] + combine<rodas::A_ROWS + s, s>(i);
                else x1[i] += k[s - 1][i];
                if constexpr (s == 6) {
                    const Real sums[] = {combine<rodas::COUPLING_ROWS + 7, 6>(i), combine<rodas::DENSE_ROWS, 6>(i),
                                         combine<rodas::DENSE_ROWS + 1, 6>(i), combine<rodas::DENSE_ROWS + 2, 6>(i),
                                         combine<rodas::COUPLING_ROWS + 6, 6>(i)};
                    unroll<0, 5>([&](auto sum) CF_LAMBDA { k[sum.value][i] = sums[sum.value]; });
                } else if constexpr (s == 7) {
                    k[COUPLING_7][i] = add_stage<rodas::COUPLING_ROWS + 7, 6>(i, k[COUPLING_7][i]);
                    unroll<0, 3>([&](auto row) CF_LAMBDA {
                        constexpr u32 r = decltype(row)::value;
                        k[DENSE_SUMS + r][i] = add_stage<rodas::DENSE_ROWS + r, 6>(i, k[DENSE_SUMS + r][i]);
                    });
                }
            }
            rates(rodas::C[s], k[s]);
            CF_ALL(i) {
                Real coupling = k[s == 6 ? COUPLING_6 : COUPLING_7][i];
                if constexpr (s < 6) coupling = combine<rodas::COUPLING_ROWS + s, s>(i);
                Real rhs = fused(i < DIFFERENTIAL ? inverse_h : Real{}, coupling, k[s][i]);
                if constexpr (model::RATES_READ_TIME && s < 5) rhs = fused(rodas::GAMMA[s], h_dfdt[i], rhs);
                k[s][i] = -rhs;
            }
            matrix.solve(k[s]);
            CF_WITH_TANGENTS(tape.pass_solution(s, k[s]);)
        });
    }

    // The sum of the first STAGES stages for variable i, weighted by a row of the tableau.
    template <u32 ROW, u32 STAGES> CF_INLINE Real combine(u32 i) const {
        constexpr double weight = rodas::TABLEAU[ROW][0];
        if constexpr (STAGES == 1) return weight * k[0][i];
        else return add_stage<ROW, STAGES - 1>(i, combine<ROW, STAGES - 1>(i));
    }
#endif

    // The error that the step may make in variable i.
    CF_INLINE Real tolerance(u32 i, double rtol, const Tolerances& abs_tol) const {
        return fused(rtol, greatest(abs(step.x0[i]), abs(x1[i])), abs_tol[i]);
    }

    // The square of variable i's error times `weight`, or NaN if the variable or its derivative is not finite.
    CF_INLINE Real squared_error(u32 i, Real weight) const {
        const Real error = k[7][i] * weight;
        return fused(error, error, fused(0.0, x1[i], 0 * dxdt1[i]));
    }

    // How far below 0 interpolation error alone can take variable i. It is 0 if the variable is negative at either end
    // of the step.
    CF_INLINE Real undershoot(u32 i, double rtol, const Tolerances& abs_tol) const {
        constexpr double RTOLS = 10, ATOLS = 100;  // the interpolation error, in multiples of each tolerance
        const Real lower = least(step.x0[i], x1[i]), noise = RTOLS * rtol * greatest(step.x0[i], x1[i]);
        const Real allowed = ATOLS * abs_tol[i] + (lower <= noise ? noise : 0);
        return lower < 0 ? 0 : allowed;
    }

    // Interpolates the state at a time within the accepted step.
    CF_INLINE StateOf<Real> state_at(Real time, double rtol, const Tolerances& abs_tol) const {
        const Real fraction = step.fraction(time);
        StateOf<Real> x = step.x0;
        CF_ALL(i) x[i] = step.quartic(i, fraction);
        if (any_sign_bit(x)) {
            CF_ALL(i) x[i] = clip_noise(x[i], undershoot(i, rtol, abs_tol));
        }
        return x;
    }

    // Adds up the differences too only with STIFFNESS, after a Dormand-Prince step, which leaves them in k[2] and k[1].
    template <bool STIFFNESS> CF_INLINE ErrorSums<Real> error_sums(double rtol, const Tolerances& abs_tol) const {
        Real sum{}, rate_difference{}, state_difference{};
        CF_EACH(i) {
            const Real w = rough_reciprocal(tolerance(i, rtol, abs_tol));
            sum += squared_error(i, w);
            if constexpr (STIFFNESS) {
                const Real rates = w * k[2][i], states = w * k[1][i];
                rate_difference = fused(rates, rates, rate_difference);
                state_difference = fused(states, states, state_difference);
            }
        }
        return {sum, rate_difference, state_difference};
    }

    // The mean square of the errors, each divided by its tolerance. With STIFFNESS, also estimates `stiffness`.
    template <bool STIFFNESS> CF_INLINE Real mean_square_error(double rtol, const Tolerances& abs_tol) {
        const ErrorSums<Real> sums = error_sums<STIFFNESS>(rtol, abs_tol);
        if constexpr (STIFFNESS) stiffness = sums.stiffness();
        return sums.mean_square_error();
    }
};
using Attempt = AttemptOf<double>;

}  // namespace cf
