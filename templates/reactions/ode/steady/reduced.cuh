// The reduced Jacobian: the Jacobian without the variables that conservation laws and algebraic rules determine.
//
// Each *law* is a linear condition on a change of the state, and removes one *dependent* variable. The first laws are the
// algebraic rules, and the next those of steady.cuh. If what remains is still singular, as when a rate constant is 0 or
// the steady states form a line, its left null vectors become further laws. Newton's method then holds fixed what the
// equations themselves leave unchanged, and the eigenvalues that remain are those of the Jacobian other than 0.
#pragma once
#include "ode/linear.cuh"

namespace cf::steady {

using Square = Vector[greatest(N, 1u)];

// A sum is taken for 0 if it is below this fraction of its largest term.
constexpr double CANCELLATION = 0x1p-45;
constexpr u32 FIRST_FOUND_LAW = model::ALGEBRAIC + LAWS;

CF_INLINE double difference_or_zero(double a, double b) { return abs(a - b) <= CANCELLATION * abs(a) ? 0 : a - b; }

struct Linearisation {
    Matrix sparse;
    Square laws;        // in echelon form, each with the coefficient 1 on its dependent variable
    Square matrix;      // the reduced Jacobian or its LU factors, in the rows and columns of the free variables
    Square magnitudes;  // the largest term that has gone into each entry of `matrix`
    Vector scale;       // the size of each variable, for choosing pivots
    Vector flux;        // an estimate of the terms in each rate, and so of its rounding error
    Vector defects;     // the change that `solve` makes in each law's total
    Vector divisors;    // by which each law has been divided
    u32 dependent[greatest(N, 1u)];  // for each law
    u32 free[greatest(N, 1u)];       // the other variables
    u32 pivot_rows[greatest(N, 1u)], pivot_columns[greatest(N, 1u)];
    bool is_dependent[greatest(N, 1u)];
    u32 lasting_laws;  // the laws that hold at every state; the rest belong to the present one
    u32 law_count, free_count;

    // Evaluates the Jacobian and the fluxes. Returns whether they are finite.
    CF_COLD bool evaluate(const State& x, double time) {
        sparse.set_to_jacobian(x, time);
        for (u32 i = 0; i != N; ++i) flux[i] = 0;
        double sum = 0;
        for (u32 e = 0; e != model::ENTRIES; ++e) {
            const double term = abs(sparse.entries[e] * x[model::ENTRY_COLUMNS[e]]);
            flux[model::ENTRY_ROWS[e]] += term;
            sum += term;
        }
        return is_finite(sum);
    }

    // Prepares `solve` for the Jacobian at `x`, less `shift` on its diagonal. Returns false if there is no such Jacobian.
    CF_COLD bool linearise(const State& x, double time, const double* abs_tol, double shift) {
        if (!evaluate(x, time)) return false;
        for (u32 i = 0; i != N; ++i) scale[i] = abs(x[i]) + abs_tol[i], defects[i] = 0;
        law_count = lasting_laws;
        for (;;) {
            if (!reduce()) return false;
            const u32 rank = factorise(shift);
            if (rank == free_count) return true;
            for (u32 place = rank; place != free_count; ++place) add_null_vector(rank, place);
        }
    }

    // Replaces the rates in `b` by the change of the state that cancels them to first order, and meets the `defects`.
    CF_COLD void solve(double* b) {
        for (u32 law = 0; law != law_count; ++law) {
            if (law < model::ALGEBRAIC) defects[law] = -b[DIFFERENTIAL + law] / divisors[law];
            if (defects[law] == 0) continue;
            for (u32 i = 0; i != N; ++i) b[i] = fused(matrix[i][dependent[law]], defects[law], b[i]);
        }
        Vector eliminated;
        for (u32 k = 0; k != free_count; ++k) {
            const double* row = matrix[pivot_rows[k]];
            double value = -b[pivot_rows[k]];
            for (u32 earlier = 0; earlier != k; ++earlier) value = fused(-row[free[earlier]], eliminated[earlier], value);
            eliminated[k] = value;
        }
        for (u32 k = free_count; k-- != 0;) {
            const double* row = matrix[pivot_rows[k]];
            double value = eliminated[k];
            for (u32 later = k + 1; later != free_count; ++later) value = fused(-row[free[later]], b[free[later]], value);
            b[free[k]] = value / row[free[k]];
        }
        for (u32 law = law_count; law-- != 0;) {
            double value = defects[law];
            for (u32 j = 0; j != N; ++j) {
                if (laws[law][j] != 0 && j != dependent[law]) value = fused(-laws[law][j], b[j], value);
            }
            b[dependent[law]] = value;
        }
    }

    // Sets a law of steady.cuh to its original coefficients.
    CF_INLINE void load(u32 law) {
        for (u32 j = 0; j != N; ++j) laws[law][j] = 0;
        for (u32 term = LAW_STARTS[law - model::ALGEBRAIC]; term != LAW_STARTS[law - model::ALGEBRAIC + 1]; ++term) {
            laws[law][LAW_TERMS[term].variable] = LAW_TERMS[term].coefficient;
        }
    }

    // Makes `matrix` the reduced Jacobian. Returns false if a law determines no variable.
    CF_COLD bool reduce() {
        for (u32 i = 0; i != N; ++i) {
            is_dependent[i] = false;
            for (u32 j = 0; j != N; ++j) matrix[i][j] = magnitudes[i][j] = 0;
        }
        for (u32 e = 0; e != model::ENTRIES; ++e) {
            matrix[model::ENTRY_ROWS[e]][model::ENTRY_COLUMNS[e]] = sparse.entries[e];
            magnitudes[model::ENTRY_ROWS[e]][model::ENTRY_COLUMNS[e]] = abs(sparse.entries[e]);
        }
        for (u32 law = 0; law != law_count; ++law) {
            if (!choose_dependent(law)) return false;
            substitute(law);
        }
        free_count = 0;
        for (u32 j = 0; j != N; ++j) {
            if (!is_dependent[j]) free[free_count++] = j;
        }
        return true;
    }

    // The LU factorisation of the reduced Jacobian, with pivots chosen within columns. A column that has only rounding
    // errors left is passed over. Returns the rank.
    CF_COLD u32 factorise(double shift) {
        Vector weights;
        for (u32 k = 0; k != free_count; ++k) {
            const u32 i = pivot_rows[k] = free[k];
            matrix[i][i] -= shift;
            magnitudes[i][i] = greatest(magnitudes[i][i], shift);
            double largest = 0;
            for (u32 c = 0; c != free_count; ++c) largest = greatest(largest, abs(matrix[i][free[c]]) * scale[free[c]]);
            weights[i] = 1 / largest;
        }
        u32 rank = 0;
        for (u32 c = 0; c != free_count; ++c) {
            const u32 column = free[c];
            u32 best = free_count;
            double best_size = -1;
            for (u32 k = rank; k != free_count; ++k) {
                const u32 i = pivot_rows[k];
                if (is_rounding(i, column)) matrix[i][column] = 0;
                const double size = abs(matrix[i][column]) * weights[i];
                if (matrix[i][column] != 0 && size > best_size) best = k, best_size = size;
            }
            if (best == free_count) continue;
            const u32 pivot = pivot_rows[best];
            pivot_rows[best] = pivot_rows[rank];
            pivot_rows[rank] = pivot;
            pivot_columns[rank++] = column;
            for (u32 k = rank; k != free_count; ++k) {
                if (matrix[pivot_rows[k]][column] != 0) eliminate(pivot_rows[k], pivot, c);
            }
        }
        return rank;
    }

  private:
    CF_INLINE bool is_rounding(u32 i, u32 j) const { return abs(matrix[i][j]) <= CANCELLATION * magnitudes[i][j]; }

    // Brings a law into echelon form. Its dependent variable is its largest term, so that small values keep their own
    // equations and with those their relative accuracy.
    CF_INLINE bool choose_dependent(u32 law) {
        double* row = laws[law];
        const bool is_algebraic = law < model::ALGEBRAIC;
        if (is_algebraic) {
            const u32 i = DIFFERENTIAL + law;
            for (u32 j = 0; j != N; ++j) row[j] = is_dependent[j] || is_rounding(i, j) ? 0 : matrix[i][j];
        } else {
            if (law < FIRST_FOUND_LAW) load(law);
            for (u32 earlier = model::ALGEBRAIC; earlier != law; ++earlier) {
                const double factor = row[dependent[earlier]];
                if (factor == 0) continue;
                for (u32 j = 0; j != N; ++j) row[j] = difference_or_zero(row[j], factor * laws[earlier][j]);
            }
        }
        u32 chosen = N;
        double largest = 0;
        for (u32 j = is_algebraic ? DIFFERENTIAL : 0; j != N; ++j) {
            if (abs(row[j]) * scale[j] > largest) chosen = j, largest = abs(row[j]) * scale[j];
        }
        if (chosen == N) return false;
        divisors[law] = row[chosen];
        for (u32 j = 0; j != N; ++j) row[j] /= divisors[law];
        dependent[law] = chosen;
        is_dependent[chosen] = true;
        return true;
    }

    // Puts the other variables of a law in the place of its dependent one, whose column is kept for `solve`.
    CF_INLINE void substitute(u32 law) {
        const u32 column = dependent[law];
        for (u32 i = 0; i != N; ++i) {
            const bool is_used_up = i < DIFFERENTIAL ? is_dependent[i] : i <= DIFFERENTIAL + law;
            if (is_used_up || magnitudes[i][column] == 0) continue;
            for (u32 j = 0; j != N; ++j) {
                if (laws[law][j] == 0 || j == column) continue;
                matrix[i][j] = fused(-matrix[i][column], laws[law][j], matrix[i][j]);
                magnitudes[i][j] = greatest(magnitudes[i][j], magnitudes[i][column] * abs(laws[law][j]));
            }
        }
    }

    // Subtracts the multiple of row `pivot` from row `i` that clears the `c`-th free column, and stores that multiple there.
    CF_INLINE void eliminate(u32 i, u32 pivot, u32 c) {
        const u32 column = free[c];
        const double factor = matrix[i][column] /= matrix[pivot][column];
        const double factor_magnitude =
            greatest(magnitudes[i][column], abs(factor) * magnitudes[pivot][column]) / abs(matrix[pivot][column]);
        for (u32 later = c + 1; later != free_count; ++later) {
            const u32 j = free[later];
            if (magnitudes[pivot][j] == 0) continue;
            matrix[i][j] = fused(-factor, matrix[pivot][j], matrix[i][j]);
            const double term = greatest(abs(factor) * magnitudes[pivot][j], factor_magnitude * abs(matrix[pivot][j]));
            magnitudes[i][j] = greatest(magnitudes[i][j], term);
        }
    }

    // Adds as a law the combination of rows that elimination has made 0 at `place`.
    CF_INLINE void add_null_vector(u32 rank, u32 place) {
        double* row = laws[law_count++];
        for (u32 j = 0; j != N; ++j) row[j] = 0;
        row[pivot_rows[place]] = 1;
        for (u32 k = rank; k-- != 0;) {
            double sum = 0, largest = 0;
            for (u32 later = k + 1; later != free_count; ++later) {
                const double term = row[pivot_rows[later]] * matrix[pivot_rows[later]][pivot_columns[k]];
                sum -= term;
                largest = greatest(largest, abs(term));
            }
            row[pivot_rows[k]] = abs(sum) <= CANCELLATION * largest ? 0 : sum;
        }
    }
};

}  // namespace cf::steady
