// A receptor that adapts to its ligand: the likelihood of the measurements. Written by Cytoforge.
//
// model.cu simulates each experiment, and leaves its outputs and their sensitivities on the device. Each function below
// gives the simulated value of one measurement and its noise level, with their partial derivatives.
// likelihood/noise.cuh has what the measurement then adds to the negative log-likelihood, and likelihood/kernel.cuh adds
// up the terms. The measured values, and what each placeholder stands for in each of them, are data.
#include "likelihood/row.cuh"

namespace cf::observables {

// The observable `active_receptor`, line 2 of observables.tsv.
CF_INLINE Prediction active_receptor([[maybe_unused]] const Row& row) {
    const double active = row.output(0);  // simulated
    const double sd_active = row.argument(0);  // estimated, line 7 of parameters.tsv
    const double simulated = active;
    const double noise = sd_active;
    if (row.wants_derivatives()) {
        row.value_by_output(0, 1.0);  // by active
        row.sigma_by_argument(0, 1.0);  // by sd_active
    }
    return {simulated, noise, Noise::normal, Transformation::lin};
}

// The observable `phospho_kinase`, line 3 of observables.tsv.
CF_INLINE Prediction phospho_kinase([[maybe_unused]] const Row& row) {
    const double pKinase = row.output(1);  // simulated
    const double sd_pKinase = row.argument(0);  // estimated, line 8 of parameters.tsv
    const double simulated = pKinase;
    const double noise = sd_pKinase;
    if (row.wants_derivatives()) {
        row.value_by_output(1, 1.0);  // by pKinase
        row.sigma_by_argument(0, 1.0);  // by sd_pKinase
    }
    return {simulated, noise, Noise::normal, Transformation::lin};
}

CF_INLINE Prediction predict(u32 formula, [[maybe_unused]] const Row& row) {
    switch (formula) {
    case 0: return active_receptor(row);
    case 1: return phospho_kinase(row);
    default: return {};
    }
}

}  // namespace cf::observables

#include "likelihood/kernel.cuh"
