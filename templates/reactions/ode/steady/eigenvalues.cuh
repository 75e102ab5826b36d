// The eigenvalues of a dense real matrix, by balancing, reduction to Hessenberg form and Francis's double-shift QR steps.
#pragma once
#include "ode/steady/reduced.cuh"

namespace cf::steady {

// What stability depends on, of some eigenvalues.
struct Spectrum {
    double growth, modulus;  // the real part and the modulus of the eigenvalue with the largest real part
    bool has_undamped_pair;  // whether a complex pair lies on the imaginary axis, to within rounding
    bool has_unresolved;     // whether some were left out, being too small beside the others to have a certain sign

    CF_INLINE void add(double real, double imaginary) {
        constexpr double ON_AXIS = 1e-10;  // the real part, relative to the imaginary
        if (abs(real) <= ON_AXIS * abs(imaginary)) has_undamped_pair = true;
        else if (real > growth) growth = real, modulus = abs(real) + abs(imaginary);
    }
};

// Finds the eigenvalues of the first `n` rows and columns of `a`, which it overwrites.
struct Eigensolver {
    Vector* a;
    u32 n;
    bool is_inverse;  // whether `spectrum` is to get the reciprocals
    Spectrum& spectrum;
    double smallest_resolved = 0;

    // Returns false if the iteration does not converge.
    CF_COLD bool solve() {
        constexpr double RESOLUTION = 1e-12;  // relative to the norm
        isolate();
        const double norm = balance();
        smallest_resolved = RESOLUTION * norm;
        Vector column;
        for (u32 k = 1; k + 1 < n; ++k) reflect_column(column, k, n - k, 0, n);
        return iterate(norm);
    }

  private:
    static constexpr double EPSILON = 0x1p-52;

    CF_INLINE void report(double real, double imaginary) {
        const double size = abs(real) + abs(imaginary);
        if (size < smallest_resolved) return void(spectrum.has_unresolved = true);
        if (is_inverse) {
            const double divisor = real * (real / size) + imaginary * (imaginary / size);
            real = real / size / divisor;
            imaginary = imaginary / size / divisor;
        }
        spectrum.add(real, imaginary);
    }

    // A variable that affects no other, or that no other affects, has its diagonal entry as an exact eigenvalue.
    CF_INLINE void isolate() {
        for (u32 i = 0, tried = 0; tried < n; ++tried, i = i + 1 < n ? i + 1 : 0) {
            bool in_row = false, in_column = false;
            for (u32 j = 0; j != n; ++j) in_row |= j != i && a[i][j] != 0, in_column |= j != i && a[j][i] != 0;
            if (in_row && in_column) continue;
            report(a[i][i], 0);
            --n;
            for (u32 j = 0; j <= n; ++j) a[i][j] = a[n][j];
            for (u32 j = 0; j < n; ++j) a[j][i] = a[j][n];
            tried = ~0u;
        }
    }

    // Scales the variables by powers of 2, until each row is about as large as its column. Returns the largest entry.
    CF_INLINE double balance() {
        constexpr u32 MAX_SWEEPS = 64;
        bool has_changed = true;
        for (u32 sweep = 0; has_changed && sweep != MAX_SWEEPS; ++sweep) {
            has_changed = false;
            for (u32 i = 0; i != n; ++i) {
                double row = 0, column = 0, factor = 1;
                for (u32 j = 0; j != n; ++j) {
                    if (j != i) row += abs(a[i][j]), column += abs(a[j][i]);
                }
                if (!(row > 0 && column > 0 && is_finite(row + column))) continue;
                while (4 * column * factor < row / factor) factor *= 2;
                while (4 * row / factor < column * factor) factor /= 2;
                if (factor == 1) continue;
                has_changed = true;
                for (u32 j = 0; j != n; ++j) a[i][j] /= factor, a[j][i] *= factor;
            }
        }
        double norm = 0;
        for (u32 i = 0; i != n; ++i) {
            for (u32 j = 0; j != n; ++j) norm = greatest(norm, abs(a[i][j]));
        }
        return norm;
    }

    // Applies from both sides the Householder reflection that leaves only the first of the `length` entries of `v`. It
    // acts on the variables from `first` on, within the block from `low` up to `high`.
    CF_COLD void reflect(double* v, u32 first, u32 length, u32 low, u32 high) {
        double size = 0, square = 0;
        for (u32 k = 1; k != length; ++k) size += abs(v[k]);
        if (size == 0) return;
        size += abs(v[0]);
        for (u32 k = 0; k != length; ++k) v[k] /= size, square += v[k] * v[k];
        const double norm = v[0] < 0 ? -sqrt(square) : sqrt(square);
        v[0] += norm;
        const double weight = 1 / (norm * v[0]);
        for (u32 j = first > low ? first - 1 : low; j != high; ++j) {
            double product = 0;
            for (u32 k = 0; k != length; ++k) product = fused(v[k], a[first + k][j], product);
            for (u32 k = 0; k != length; ++k) a[first + k][j] = fused(-weight * product, v[k], a[first + k][j]);
        }
        for (u32 i = low; i != least(first + length + 1, high); ++i) {
            double product = 0;
            for (u32 k = 0; k != length; ++k) product = fused(v[k], a[i][first + k], product);
            for (u32 k = 0; k != length; ++k) a[i][first + k] = fused(-weight * product, v[k], a[i][first + k]);
        }
    }

    // Clears the column before `first`, below its subdiagonal entry.
    CF_INLINE void reflect_column(double* v, u32 first, u32 length, u32 low, u32 high) {
        for (u32 k = 0; k != length; ++k) v[k] = a[first + k][first - 1];
        reflect(v, first, length, low, high);
        for (u32 k = 1; k != length; ++k) a[first + k][first - 1] = 0;
    }

    CF_INLINE void report_block(double p, double q, double r, double s) {
        const double mean = (p + s) / 2, discriminant = (p - s) * (p - s) / 4 + q * r, root = sqrt(abs(discriminant));
        if (discriminant < 0) return report(mean, root);
        const double larger = mean < 0 ? mean - root : mean + root;
        report(larger, 0);
        report(larger == 0 ? 0 : (p * s - q * r) / larger, 0);
    }

    CF_INLINE bool iterate(double norm) {
        // After PATIENCE steps without progress the shifts are disturbed, and smaller entries count as 0.
        constexpr u32 PATIENCE = 10, MAX_STEPS = 300;
        for (u32 high = n, steps = 0; high != 0;) {
            const double floor = steps > 3 * PATIENCE ? norm : 0;
            u32 low = high - 1;
            while (low > 0 && abs(a[low][low - 1]) > EPSILON * (abs(a[low - 1][low - 1]) + abs(a[low][low]) + floor)) --low;
            if (low > 0) a[low][low - 1] = 0;
            const u32 last = high - 1;
            if (high - low <= 2) {
                if (low == last) report(a[low][low], 0);
                else report_block(a[low][low], a[low][last], a[last][low], a[last][last]);
                high = low;
                steps = 0;
                continue;
            }
            if (++steps > MAX_STEPS) return false;
            // The two shifts have this sum and this product.
            double sum = a[last - 1][last - 1] + a[last][last];
            double product = a[last - 1][last - 1] * a[last][last] - a[last - 1][last] * a[last][last - 1];
            if (steps % PATIENCE == 0) {
                const double shift = a[last][last] + abs(a[last][last - 1]) + abs(a[last - 1][last - 2]);
                sum = 2 * shift;
                product = shift * shift;
            }
            const double corner = a[low][low], below = a[low + 1][low];
            double v[3] = {corner * (corner - sum) + product + a[low][low + 1] * below,
                           below * (corner + a[low + 1][low + 1] - sum), below * a[low + 2][low + 1]};
            reflect(v, low, 3, low, high);
            for (u32 k = low + 1; k != last; ++k) reflect_column(v, k, least(3u, high - k), low, high);
        }
        return true;
    }
};

}  // namespace cf::steady
