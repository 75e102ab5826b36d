// The linear systems of implicit steps: (J - M * shift) x = b, where J is the Jacobian and M is 1
// for each differential equation and 0 for each algebraic one.
#pragma once
#include "ode/branch_free.cuh"
#include "ode/krylov.cuh"

namespace cf {

// The sum of the entries from `first` up to `last`, each times the element of `x` in its column. It is kept in four
// parts, so that an addition need not wait for the one before it.
template <class Tables, class Real> CF_INLINE Real sparse_dot(const Real* entries, const Real* x, u32 first, u32 last) {
    Real a{}, b{}, c{}, d{};
    u32 e = first;
    CF_ROLLED for (; e + 4 <= last; e += 4) {
        a = fused(entries[e], x[Tables::column(e)], a);
        b = fused(entries[e + 1], x[Tables::column(e + 1)], b);
        c = fused(entries[e + 2], x[Tables::column(e + 2)], c);
        d = fused(entries[e + 3], x[Tables::column(e + 3)], d);
    }
    CF_ROLLED for (; e != last; ++e) a = fused(entries[e], x[Tables::column(e)], a);
    return (b + c) + d + a;
}

// What a matrix with incomplete factors needs besides them.
template <bool IS_INCOMPLETE> struct IterativePart {};
template <> struct IterativePart<true> {
    double unfactorised[greatest(model::ENTRIES, 1u)], shift;
    Gmres gmres;
};

template <class Real, class Held = AllVariables> struct MatrixOf : IterativePart<model::Sparse::IS_INCOMPLETE> {
    Real entries[greatest(model::ENTRIES + model::PARTIALS, 1u)];

    template <class Tables = model::Sparse> CF_INLINE void set_to_jacobian(const StateOf<Real>& x, Real time) {
        model::jacobian(branch_free(x), time, as_output(entries));
        if constexpr (Tables::TERM_COUNT > 0) {
            for (u32 i = 0; i < model::ENTRIES; ++i) entries[i] = Real{};
            for (u32 i = 0; i < Tables::TERM_COUNT; ++i) {
                const JacobianTerm term = Tables::term(i);
                entries[term.entry] += term.factor * entries[model::ENTRIES + term.partial];
            }
        }
    }

    // Evaluates the Jacobian and factorises J - M * shift. Returns the largest magnitude on the Jacobian's diagonal, as
    // an estimate of the fastest rate.
    template <class Tables = model::Sparse> CF_INLINE Real factorise(const StateOf<Real>& x, Real time, Real shift) {
        set_to_jacobian(x, time);
        Real fastest{};
        CF_EACH(i) if (i < DIFFERENTIAL) {
            fastest = greatest(fastest, abs(entries[i]));
            entries[i] -= shift;
        }
        if constexpr (Tables::IS_INCOMPLETE) {
            auto& part = iterative<Tables>();
            for (u32 i = 0; i != model::ENTRIES; ++i) part.unfactorised[i] = entries[i];
            part.shift = shift;
        }
        if constexpr (Tables::IN_TABLES) factorise_from_tables<Tables>();
        else Tables::factorise(entries);
        return fastest;
    }

    // Factorises for a Newton step on the algebraic variables. Returns a hash of the signs of the algebraic rules'
    // pivots, which differs between neighbouring roots of those rules.
    CF_INLINE u32 factorise_algebraic(const State& x, double time) {
        constexpr double FREEZING_SHIFT = 1e100;  // so large that the differential variables do not move
        factorise(x, time, FREEZING_SHIFT);
        u32 signs = 0;
        CF_EACH(i) if (i >= DIFFERENTIAL) signs = with_sign(signs, entries[i]);
        return signs;
    }

    template <class Tables> CF_INLINE IterativePart<Tables::IS_INCOMPLETE>& iterative() { return *this; }

    // Says how accurate the solutions must be in a step from `x`. Only an iteration needs that.
    template <class Tolerances, class Tables = model::Sparse>
    CF_INLINE void set_tolerances(const StateOf<Real>& x, double rtol, const Tolerances& abs_tol) {
        if constexpr (Tables::IS_INCOMPLETE) {
            auto& gmres = iterative<Tables>().gmres;
            gmres.rtol = rtol;
            CF_ALL(i) gmres.tolerance[i] = fused(rtol, abs(x[i]), abs_tol[i]);
        }
    }

    // The products that an iteration needs.
    template <class Tables> struct System {
        const MatrixOf& matrix;
        const double* unfactorised;

        CF_INLINE void solve_with_factors(double* b) const { matrix.template solve_from_tables<Tables>(b); }
        CF_COLD void multiply(const double* __restrict__ x, double* __restrict__ product) const {
            for (u32 i = 0; i != N; ++i) {
                const SparseRow row = Tables::row(i);
                product[i] = unfactorised[i] * x[i] + sparse_dot<Tables>(unfactorised + N, x, row.first, row.last);
            }
        }
    };

    template <class Number, class Tables = model::Sparse> CF_INLINE void solve(Number* b) {
        if constexpr (Tables::IS_INCOMPLETE) {
            auto& part = iterative<Tables>();
            part.gmres.solve(System<Tables>{*this, part.unfactorised}, part.shift, b);
        } else if constexpr (Tables::IN_TABLES) solve_from_tables<Tables>(b);
        else Tables::solve(entries, b);
    }

    // Sparse LU factorisation, row by row through a dense copy of the row. The diagonal is left inverted. What falls
    // outside the pattern is never read back, which makes a factorisation without fill-in incomplete.
    template <class Tables> CF_COLD void factorise_from_tables() {
        VectorOf<Real> dense;
        if constexpr (Tables::IS_INCOMPLETE) {
            CF_ALL(i) dense[i] = Real{};
        }
        Real* off_diagonal = entries + N;
        for (u32 position = 0; position != N; ++position) {
            const u32 i = Tables::order(position);
            const SparseRow row = Tables::row(i);
            dense[i] = entries[i];
            for (u32 e = row.first; e < row.last; ++e) dense[Tables::column(e)] = off_diagonal[e];
            for (u32 e = row.first; e < row.middle; ++e) {
                const u32 k = Tables::column(e);
                const SparseRow pivot = Tables::row(k);
                const Real factor = off_diagonal[e] = dense[k] * entries[k];
                for (u32 p = pivot.middle; p < pivot.last; ++p) {
                    dense[Tables::column(p)] = fused(-factor, off_diagonal[p], dense[Tables::column(p)]);
                }
            }
            entries[i] = invert(dense[i]);
            for (u32 e = row.middle; e < row.last; ++e) off_diagonal[e] = dense[Tables::column(e)];
        }
    }

    template <class Tables, class Number> CF_COLD void solve_from_tables(Number* b) const {
        const auto subtract_terms = [&](u32 i, u32 first, u32 last) {
            if constexpr (Tables::IS_INCOMPLETE) return b[i] - sparse_dot<Tables>(entries + N, b, first, last);
            Number value = b[i];
            for (u32 e = first; e < last; ++e) value = fused(-entries[N + e], b[Tables::column(e)], value);
            return value;
        };
        for (u32 position = 0; position != N; ++position) {
            const u32 i = Tables::order(position);
            b[i] = subtract_terms(i, Tables::row(i).first, Tables::row(i).middle);
        }
        for (u32 position = N; position-- > 0;) {
            const u32 i = Tables::order(position);
            b[i] = subtract_terms(i, Tables::row(i).middle, Tables::row(i).last) * entries[i];
        }
    }
};
using Matrix = MatrixOf<double>;

}  // namespace cf
