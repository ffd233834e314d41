// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "model/engine.h"
#include "model/forward.h"
#include "train/plan.h"

namespace gr::amc {

//! A network in training: its weights on the device, and the optimiser's state.
class learner
{
public:
    //! \param optimiser what save_optimiser() gave; empty for a new run
    learner(network net,
            const array_map& optimiser,
            const train_options& options,
            plan schedule,
            at::Device device,
            int threads);

    //! Learns from one batch. Returns its loss and accuracy, still on the device.
    Tensor step(int64_t number, const Tensor& frames, const Tensor& labels);

    network save_network() const;
    array_map save_optimiser() const;

private:
    struct lesson {
        Tensor gradient, score;
    };

    //! These two take one part of a batch: every d_parts-th frame, from `first`.
    Tensor perturb(int64_t number,
                   int64_t first,
                   const Tensor& frames,
                   const Tensor& labels) const;
    lesson study(const Tensor& frames, const Tensor& labels, training_state& state) const;
    lesson
    study_in_parts(int64_t number, const Tensor& frames, const Tensor& labels) const;
    void update(int64_t number, Tensor gradient);

    network d_network;
    train_options d_options;
    plan d_plan;
    at::ScalarType d_type;
    int d_threads;
    int64_t d_parts = 1; //!< of a batch. They double each time that memory runs out

    Tensor d_flat; //!< the memory of all trained weights
    Tensor d_mean, d_square;
    tensor_map d_weights;
    std::vector<Tensor> d_trained;
    //! It follows the weights, for attacks where the tuned executor does not apply.
    std::shared_ptr<executor> d_inference;
};

} // namespace gr::amc
