// Both methods of methods.cuh as tables of one form, so that one loop can take the stages of either.
//
// The state of stage s is x0 plus the earlier stages k_j, weighted by row s of `a`. An explicit stage is h times the rates
// there. An implicit stage solves the linear system of Rodas5P. The last state is the end of the step.
#pragma once
#include "ode/methods.cuh"

namespace cf::team {

// The weighted sums of a step's stages: the change of the state, the dense output, the error estimate, and the two
// differences from which an explicit step estimates stiffness. Those differences are 0 in an implicit step.
enum Result : u32 { CHANGE, DENSE_1, DENSE_2, DENSE_3, ERROR, RATE_DIFFERENCE, STATE_DIFFERENCE, RESULTS };

struct Scheme {
    static constexpr u32 MAX_STAGES = 8;

    u32 stages, last_state;
    double c[MAX_STAGES + 1], a[MAX_STAGES + 1][MAX_STAGES];
    double coupling[MAX_STAGES + 1][MAX_STAGES], gamma[MAX_STAGES + 1];
    double results[RESULTS][MAX_STAGES];
};

CF_CONSTEXPR Scheme explicit_scheme() {
    Scheme scheme{};
    scheme.stages = 7, scheme.last_state = 6;
    for (u32 j = 0; j != 7; ++j) {
        scheme.c[j] = dopri::C[j];
        for (u32 s = 0; s != 7; ++s) scheme.a[s][j] = dopri::TABLEAU[s][j];
        const double change = dopri::TABLEAU[6][j], bend = (j == 0) - change;
        scheme.results[CHANGE][j] = change;
        scheme.results[DENSE_1][j] = bend;
        scheme.results[DENSE_2][j] = change - (j == 6) - bend;
        scheme.results[DENSE_3][j] = dopri::TABLEAU[dopri::DENSE_ROW][j];
        scheme.results[ERROR][j] = dopri::TABLEAU[dopri::ERROR_ROW][j];
        scheme.results[RATE_DIFFERENCE][j] = (j == 6) - (j == 5);
        scheme.results[STATE_DIFFERENCE][j] = change - dopri::TABLEAU[5][j];
    }
    return scheme;
}

CF_CONSTEXPR Scheme implicit_scheme() {
    Scheme scheme{};
    scheme.stages = scheme.last_state = 8;
    for (u32 j = 0; j != 8; ++j) {
        scheme.c[j] = rodas::C[j];
        scheme.gamma[j] = j < 5 ? rodas::GAMMA[j] : 0;
        // From stage 6 on, a state is the one before it plus that state's stage.
        for (u32 s = j + 1; s <= 8; ++s) scheme.a[s][j] = j < 5 ? rodas::TABLEAU[rodas::A_ROWS + (s < 5 ? s : 5)][j] : 1;
        for (u32 s = j + 1; s != 8; ++s) scheme.coupling[s][j] = rodas::TABLEAU[rodas::COUPLING_ROWS + s][j];
        scheme.results[CHANGE][j] = scheme.a[8][j];
        scheme.results[DENSE_1][j] = rodas::TABLEAU[rodas::DENSE_ROWS][j];
        scheme.results[DENSE_3][j] = -rodas::TABLEAU[rodas::DENSE_ROWS + 2][j];
        scheme.results[DENSE_2][j] = rodas::TABLEAU[rodas::DENSE_ROWS + 1][j] - scheme.results[DENSE_3][j];
    }
    scheme.c[8] = scheme.results[ERROR][7] = 1;
    return scheme;
}

// The explicit method's table, and then the implicit method's.
CF_OPERANDS Scheme SCHEMES[2] = {explicit_scheme(), implicit_scheme()};

// Sums the stages of variable i into its `results`.
CF_INLINE void sum_stages(bool is_implicit, const Vector* k, u32 i, double* results) {
    const Scheme& scheme = SCHEMES[is_implicit];
    double stages[Scheme::MAX_STAGES];
    for (u32 j = 0; j != Scheme::MAX_STAGES; ++j) stages[j] = j < 7 || is_implicit ? k[j][i] : 0;
    for (u32 result = 0; result != RESULTS; ++result) {
        double sum = 0;
        for (u32 j = 0; j != Scheme::MAX_STAGES; ++j) sum = fused(scheme.results[result][j], stages[j], sum);
        results[result] = sum;
    }
    if (is_implicit) results[ERROR] = implicit_error(results[ERROR], results[DENSE_3]);
}

}  // namespace cf::team
