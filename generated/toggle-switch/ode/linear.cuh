// The linear systems of implicit steps: (J - M * shift) x = b, where J is the Jacobian and M is 1
// for each differential equation and 0 for each algebraic one.
#pragma once
#include "ode/step.cuh"

namespace cf {

struct Matrix {
    double entries[greatest(model::ENTRIES + model::PARTIALS, 1u)];

    template <class Tables = model::Sparse> CF_INLINE void set_to_jacobian(const Point& x, double time) {
        model::jacobian(x, time, entries);
        if constexpr (Tables::SHARE_COUNT > 0) {
            for (u32 i = 0; i < model::ENTRIES; ++i) entries[i] = 0;
            for (u32 i = 0; i < Tables::SHARE_COUNT; ++i) {
                const Share share = Tables::share(i);
                entries[share.entry] += share.factor * entries[model::ENTRIES + share.partial];
            }
        }
    }

    // Returns the fastest rate on the diagonal.
    template <class Tables = model::Sparse> CF_INLINE double factorise(const Point& x, double time, double shift) {
        set_to_jacobian(x, time);
        double fastest = 0;
        CF_EACH(i) if (i < DIFFERENTIAL) {
            fastest = greatest(fastest, abs(entries[i]));
            entries[i] -= shift;
        }
        if constexpr (Tables::IN_TABLES) factorise_by<Tables>();
        else Tables::factorise(entries);
        return fastest;
    }

    // Factorises with the differential unknowns held still. Returns a hash of the signs of the algebraic
    // rules' pivots, which differs between neighbouring roots of those rules.
    CF_INLINE u32 factorise_algebraic(const Point& x, double time) {
        factorise(x, time, 1e100);
        u32 signs = 0;
        CF_EACH(i) if (i >= DIFFERENTIAL) signs = with_sign(signs, entries[i]);
        return signs;
    }

    template <class Tables = model::Sparse> CF_INLINE void solve(double* b) const {
        if constexpr (Tables::IN_TABLES) solve_by<Tables>(b);
        else Tables::solve(entries, b);
    }

    // Row by row, through a dense copy of the row.
    template <class Tables> CF_COLD void factorise_by() {
        Vector dense;
        double* beside = entries + N;
        for (u32 place = 0; place != N; ++place) {
            const u32 i = Tables::order(place);
            const SparseRow row = Tables::row(i);
            dense[i] = entries[i];
            for (u32 e = row.first; e < row.last; ++e) dense[Tables::column(e)] = beside[e];
            for (u32 e = row.first; e < row.middle; ++e) {
                const u32 k = Tables::column(e);
                const SparseRow pivot = Tables::row(k);
                const double factor = beside[e] = dense[k] * entries[k];
                for (u32 p = pivot.middle; p < pivot.last; ++p) {
                    dense[Tables::column(p)] = fused(-factor, beside[p], dense[Tables::column(p)]);
                }
            }
            entries[i] = invert(dense[i]);
            for (u32 e = row.middle; e < row.last; ++e) beside[e] = dense[Tables::column(e)];
        }
    }

    template <class Tables> CF_COLD void solve_by(double* b) const {
        const auto less = [&](u32 i, u32 first, u32 last) {
            double value = b[i];
            for (u32 e = first; e < last; ++e) value = fused(-entries[N + e], b[Tables::column(e)], value);
            return value;
        };
        for (u32 place = 0; place != N; ++place) {
            const u32 i = Tables::order(place);
            b[i] = less(i, Tables::row(i).first, Tables::row(i).middle);
        }
        for (u32 place = N; place-- > 0;) {
            const u32 i = Tables::order(place);
            b[i] = less(i, Tables::row(i).middle, Tables::row(i).last) * entries[i];
        }
    }
};

}  // namespace cf
