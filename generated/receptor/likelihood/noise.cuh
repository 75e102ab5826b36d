// The noise models: what one measurement adds to the negative log-likelihood, and to its derivatives.
#pragma once
#include "common/math.cuh"
#include "likelihood/job.cuh"

namespace cf {

enum class Noise { normal, laplace };
// The scale on which a simulated value is compared with the measured one. `sigma` is on that scale.
enum class Transformation { lin, log, log10 };

// What an observable's formulas give for one measurement.
struct Prediction {
    double value, sigma;
    Noise noise;
    Transformation transformation;
};

// How a measurement's term depends on the simulated value, or on sigma. With d the derivatives of that quantity by the
// parameters, and u = scale d, the gradient gains weight u and the Gauss-Newton matrix gains u u^T.
struct Influence {
    double scale, weight;
};

struct Term {
    double nllh, residual;
    Influence of_value, of_sigma;
};

// The scales make the matrix the Fisher information. For Laplace noise that is the only curvature there is.
CF_INLINE Term compare(const Prediction& prediction, const Measurement& measured) {
    constexpr double LN_2 = 0.6931471805599453, LN_10 = 2.302585092994046, SQRT_2 = 1.4142135623730951;
    constexpr double LN_SQRT_2_PI = 0.9189385332046728;

    // log10 is the natural logarithm with a wider spread. Either makes the measured value's density 1 / value as high.
    const bool is_linear = prediction.transformation == Transformation::lin;
    const double base = prediction.transformation == Transformation::log10 ? LN_10 : 1;
    const double spread = base * prediction.sigma, precision = 1 / spread;
    const double residual =
        (is_linear ? measured.value - prediction.value : measured.log_value - ln(prediction.value)) * precision;
    const double normalising = ln(spread) + (is_linear ? 0 : measured.log_value);
    const double value_scale = is_linear ? precision : precision / prediction.value, sigma_scale = base * precision;

    if (prediction.noise == Noise::normal) {
        const double square = residual * residual;
        return {LN_SQRT_2_PI + normalising + 0.5 * square, residual,
                {value_scale, -residual}, {SQRT_2 * sigma_scale, (1 - square) * (0.5 * SQRT_2)}};
    }
    const double sign = number(residual > 0) - number(residual < 0);
    return {LN_2 + normalising + abs(residual), residual, {value_scale, -sign}, {sigma_scale, 1 - abs(residual)}};
}

}  // namespace cf
