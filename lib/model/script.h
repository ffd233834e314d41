// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "io/safetensors.h"
#include "model/graph.h"

namespace at {
class Tensor;
}

namespace gr::amc {

/*!
 * A TorchScript module, from [frames, 2, length] to logits. It is a program, and
 * script.cc is the only file that loads one. It always runs in evaluation mode.
 */
class script
{
public:
    //! Takes what torch.jit.save() writes.
    explicit script(std::string archive);
    ~script();

    //! The text that save() stored. It runs no code.
    static std::string read_metadata(const std::string& archive);

    //! Its parameters as they were stored. Each name starts with a dot.
    const array_map& parameters() const;

    //! Both of these find each parameter under `prefix` and its name.
    std::string save(const array_map& weights,
                     const std::string& prefix,
                     const std::string& metadata) const;
    at::Tensor run(const at::Tensor& frames,
                   const std::map<std::string, at::Tensor>& weights,
                   const std::string& prefix) const;

private:
    struct state;
    std::unique_ptr<state> d_state;
};

} // namespace gr::amc
