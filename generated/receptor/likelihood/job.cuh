// What the host gives to the kernel `likelihood`. Mirrored in simulate/likelihood/abi.rs.
#pragma once
#include "common/target.cuh"

namespace cf {

// The most measurements in a tile, and the most doubles that their derivatives take.
constexpr u32 TILE_ROWS = 128, TILE_WORDS = 4096;
// Stands for the index of a parameter or of a column where there is none.
constexpr u32 NONE = 0xffffffffu;

struct Measurement {
    double value, log_value;
    double time;
    u32 time_index;  // among the times of its run
    u32 formula;
    u32 first_argument;  // in `Job::arguments`
    u32 number;          // in the problem's own order
};

// What a placeholder, or another parameter of a formula, stands for in one measurement.
struct Argument {
    double number;  // used if `parameter` is NONE
    u32 parameter;
    u32 value_column, sigma_column;  // where its derivatives go in the tile's two blocks
    u32 padding;
};

// A tile's derivatives of the simulated values, or of the noise levels: a row for each measurement, and a column for
// each parameter that any of them depends on. The parameters of the run come first.
struct Block {
    u32 first_parameter;  // in `Job::column_parameters`
    u32 columns;
    u32 run_columns;  // the number of the run's parameters, or 0 if the block does not depend on the run
    u32 stride;       // the doubles from one row to the next
};

// Measurements of one run, whose terms are added up together.
struct Tile {
    // Where the run's cells start among a vector's, without and with sensitivities.
    u64 start, differentiated_start;
    u32 first_row, rows;
    u32 run_parameters;
    u32 padding;
    Block of_value, of_sigma;
};

struct Totals {
    double nllh, chi2;
};

struct Simulated {
    double value, sigma, residual;
};

struct Job {
    // The problem's data.
    const Tile* tiles;
    const Measurement* measurements;
    const Argument* arguments;
    const u32* column_parameters;
    const double* log_bases;  // for each parameter, the natural logarithm of its scale's base, or 0 if it is linear

    // The results of the simulations. A cell is an output's value at one time, and then its sensitivities if there are any.
    const double* vectors;  // [vector][parameter], not scaled
    const double* cells;    // [vector][run][time][output]
    const u64* statuses;    // [vector][status_words]; the first word is 0 unless a run has failed
    u64 vector_words;       // the doubles of one vector's cells

    // The answer. All but `totals` may be null. Derivatives are by the scaled parameters.
    Totals* totals;        // [vector]
    double* gradients;     // [vector][parameter]
    double* matrices;      // [vector][parameter][parameter]
    Simulated* simulated;  // [vector][measurement]

    u32 vector_count, parameter_count, measurement_count, tile_count, output_count, status_words;
};

}  // namespace cf
