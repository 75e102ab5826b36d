// Solves the linear systems of a model whose exact LU factors would fill in too far. The method is restarted GMRES
// (Saad and Schultz, 1986), preconditioned from the right, so that it minimises the true residual.
#pragma once
#include "ode/step.cuh"

namespace cf {

struct Gmres {
    static constexpr u32 BASIS = 24;           // iterations between restarts
    static constexpr u32 MAX_ITERATIONS = 72;  // a system that needs more belongs to a step that is too long
    // The error that a solution may keep, as a fraction of the step's tolerance.
    static constexpr double ACCURACY = 2e-3;
    // Rounding errors keep one cycle from reducing the residual by much more than this.
    static constexpr double MAX_REDUCTION = 1e-10;

    Vector tolerance;  // the step's tolerance for each variable, at its start
    double rtol;
    Vector weight, solution, work, basis[BASIS + 1];

    // The sum has a fixed order, whatever the compiler makes of it.
    static CF_COLD double dot(const double* a, const double* b) {
        constexpr u32 SUMS = 8, WHOLE = N / SUMS * SUMS;
        double sums[SUMS] = {}, sum = 0;
        for (u32 i = 0; i != WHOLE; i += SUMS) {
            for (u32 j = 0; j != SUMS; ++j) sums[j] = fused(a[i + j], b[i + j], sums[j]);
        }
        for (u32 i = WHOLE; i != N; ++i) sum = fused(a[i], b[i], sum);
        for (const double part : sums) sum += part;
        return sum;
    }

    static CF_COLD void add_multiple(double* __restrict__ to, double factor, const double* __restrict__ from) {
        CF_ALL(i) to[i] = fused(factor, from[i], to[i]);
    }

    // Replaces `b` by the solution of (J - shift) x = b, or by NaN if the iteration does not converge, which makes the
    // step fail. `system` multiplies by that matrix, and solves with its incomplete factors.
    //
    // Where the model's solutions do not grow, the error of x is at most the residual over `shift`.
    template <class System> CF_COLD void solve(const System& system, double shift, double* b) {
        CF_ALL(i) solution[i] = b[i];
        system.solve_with_factors(solution);
        const double goal = ACCURACY * shift * sqrt(double(N));
        for (u32 iterations = 0;;) {
            system.multiply(solution, work);
            CF_ALL(i) {
                // A variable that grows from 0 gets its tolerance from where the step takes it.
                weight[i] = 1 / fused(rtol, abs(solution[i]), tolerance[i]);
                basis[0][i] = weight[i] * (b[i] - work[i]);
            }
            const double residual = sqrt(dot(basis[0], basis[0]));
            if (residual <= goal) break;
            if (iterations >= MAX_ITERATIONS || !is_finite(residual)) {
                CF_ALL(i) solution[i] = not_a_number();
                break;
            }
            const u32 taken = cycle(system, residual, greatest(goal, MAX_REDUCTION * residual));
            iterations += taken;
            if (taken < BASIS && goal >= MAX_REDUCTION * residual) break;
        }
        CF_ALL(i) b[i] = solution[i];
    }

    // Improves `solution`, whose weighted residual is `basis[0]`, until that is at most `goal` or the basis is full.
    // Returns the number of iterations.
    template <class System> CF_INLINE u32 cycle(const System& system, double residual, double goal) {
        // The Hessenberg matrix by columns, made triangular by Givens rotations, and the rotated right-hand side.
        double triangle[BASIS][BASIS] = {}, cosine[BASIS] = {}, sine[BASIS] = {}, side[BASIS + 1] = {residual};
        double length = residual;
        u32 size = 0;
        CF_ROLLED for (; size != BASIS && abs(side[size]) > goal; ++size) {
            double *last = basis[size], *next = basis[size + 1], *column = triangle[size];
            const double scale = 1 / length;
            CF_ALL(i) {
                last[i] *= scale;
                work[i] = last[i] / weight[i];
            }
            system.solve_with_factors(work);
            system.multiply(work, next);
            CF_ALL(i) next[i] *= weight[i];
            CF_ROLLED for (u32 j = 0; j <= size; ++j) {
                column[j] = dot(basis[j], next);
                add_multiple(next, -column[j], basis[j]);
            }
            length = sqrt(dot(next, next));
            CF_ROLLED for (u32 j = 0; j != size; ++j) {
                const double upper = column[j], lower = column[j + 1];
                column[j] = cosine[j] * upper + sine[j] * lower;
                column[j + 1] = cosine[j] * lower - sine[j] * upper;
            }
            const double diagonal = sqrt(column[size] * column[size] + length * length);
            cosine[size] = column[size] / diagonal;
            sine[size] = length / diagonal;
            column[size] = diagonal;
            side[size + 1] = -sine[size] * side[size];
            side[size] *= cosine[size];
        }
        CF_ALL(i) work[i] = 0;
        CF_ROLLED for (u32 j = size; j-- > 0;) {
            side[j] /= triangle[j][j];
            CF_ROLLED for (u32 row = 0; row != j; ++row) side[row] -= triangle[j][row] * side[j];
            add_multiple(work, side[j], basis[j]);
        }
        CF_ALL(i) work[i] /= weight[i];
        system.solve_with_factors(work);
        add_multiple(solution, 1, work);
        return size;
    }
};

}  // namespace cf
