// SPDX-License-Identifier: GPL-3.0-or-later
#include "model/model_file.h"

#include "base/error.h"

#include <dlfcn.h>
#include <nlohmann/json.hpp>

namespace gr::amc {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(normalisation, by_rms, mean, deviation)

namespace {

using nlohmann::json;

constexpr auto format_name = "gr-amc model";
constexpr int format_version = 1;
constexpr auto suffix = ".safetensors";

constexpr std::array kind_names = { "input",      "reshape", "conv",     "batch_norm",
                                    "activation", "sign",    "max_pool", "mean_pool",
                                    "pad",        "add",     "concat",   "mean",
                                    "deviation",  "dropout", "mixture" };
constexpr std::array activation_names = { "relu", "selu", "hard_tanh" };

//! Calls visit(key, member) for each member that is stored as it is.
void plain_members(const auto& visit)
{
    visit("inputs", &layer::inputs);
    visit("name", &layer::name);
    visit("kernel", &layer::kernel);
    visit("stride", &layer::stride);
    visit("padding", &layer::padding);
    visit("groups", &layer::groups);
    visit("bias", &layer::bias);
    visit("binary", &layer::binary);
    visit("epsilon", &layer::epsilon);
    visit("rate", &layer::rate);
    visit("shares", &layer::shares);
}

json layer_to_json(const layer& l)
{
    json out = { { "kind", kind_names.at(static_cast<size_t>(l.kind)) },
                 { "shape", { l.shape.channels, l.shape.height, l.shape.width } } };
    if (l.kind == kind::activation)
        out["function"] = activation_names.at(static_cast<size_t>(l.function));
    const layer defaults;
    plain_members([&](const char* key, auto member) {
        if (l.*member != defaults.*member)
            out[key] = l.*member;
    });
    return out;
}

layer layer_from_json(const json& in)
{
    layer l;
    l.kind = static_cast<kind>(choose("layer kind", in.at("kind"), kind_names));
    l.function = static_cast<activation>(
        choose("activation", in.value("function", "relu"), activation_names));
    const std::array<int, 3> size = in.value("shape", std::array{ 1, 1, 1 });
    l.shape = { size[0], size[1], size[2] };
    plain_members([&](const char* key, auto member) {
        if (in.contains(key))
            in[key].get_to(l.*member);
    });
    return l;
}

std::filesystem::path shipped_folder()
{
    Dl_info library{};
    dladdr(reinterpret_cast<void*>(&shipped_folder), &library);
    return std::filesystem::canonical(library.dli_fname).parent_path() /
           AMC_MODELS_FROM_LIBRARY;
}

} // namespace

safetensors to_safetensors(const network& saved)
{
    saved.validate();
    json layers = json::array();
    for (node index = 1; index <= saved.graph.last(); ++index)
        layers.push_back(layer_to_json(saved.graph[index]));
    return { saved.weights,
             { { "format", format_name },
               { "format_version", std::to_string(format_version) },
               { "graph", layers.dump() },
               { "labels", json(saved.labels).dump() },
               { "frame_length", std::to_string(saved.graph.frame_length()) },
               { "normalisation", json(saved.normalisation).dump() },
               { "level", json(saved.level).dump() },
               { "samples_per_symbol", json(saved.samples_per_symbol).dump() },
               { "profile", saved.profile },
               { "notes", json(saved.notes).dump() } } };
}

network from_safetensors(const safetensors& file)
{
    const auto entry = [&](const char* key) -> const std::string& {
        require(file.metadata.contains(key), "its metadata has no '", key, "'");
        return file.metadata.at(key);
    };
    const auto parsed = [&](const char* key) { return json::parse(entry(key)); };
    require(entry("format") == format_name, "its format is '", entry("format"),
            "', not '", format_name, "'");
    require(parsed("format_version") == format_version, "it has format version ",
            entry("format_version"), ", and this gr-amc reads version ", format_version,
            " only, so upgrade gr-amc");
    network out;
    out.graph = graph(parsed("frame_length").get<int>());
    for (const json& stored : parsed("graph"))
        out.graph.add(layer_from_json(stored));
    for (const auto& spec : out.graph.weights())
        if (const auto found = file.arrays.find(spec.name); found != file.arrays.end())
            out.weights.insert(*found);
    parsed("labels").get_to(out.labels);
    parsed("normalisation").get_to(out.normalisation);
    parsed("level").get_to(out.level);
    parsed("samples_per_symbol").get_to(out.samples_per_symbol);
    parsed("notes").get_to(out.notes);
    out.profile = entry("profile");
    out.validate();
    return out;
}

std::vector<std::string> shipped_models()
{
    std::vector<std::string> names;
    std::error_code missing;
    for (const auto& file :
         std::filesystem::directory_iterator(shipped_folder(), missing))
        if (file.path().extension() == suffix)
            names.push_back(file.path().stem());
    std::ranges::sort(names);
    return names;
}

network load_network(const std::string& model)
{
    const std::string name = model.empty() ? default_model : model;
    const auto shipped = shipped_models();
    const auto path = std::ranges::count(shipped, name) > 0
                          ? shipped_folder() / (name + suffix)
                          : std::filesystem::path(name);
    require(std::filesystem::is_regular_file(path), "no model '", name,
            "': give the path of a model file, or one of ", listed(shipped));
    try {
        return from_safetensors(safetensors::read(path));
    } catch (const std::exception& error) {
        reject("cannot load the model ", path.string(), ": ", error.what(),
               ". Copy it again, or make a model file with 'gr_amc train' or 'gr_amc "
               "import'");
    }
}

void save_network(const network& saved, const std::filesystem::path& path)
{
    to_safetensors(saved).write(path);
}

} // namespace gr::amc
