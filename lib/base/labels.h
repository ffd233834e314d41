// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <map>
#include <string>
#include <vector>

namespace gr::amc {

//! For ASCII letters; other bytes stay.
std::string lower_case(std::string name);

//! The same for all spellings of a label, such as QAM16, 16-qam and 16QAM.
std::string label_key(const std::string& label);

//! Finds labels among a model's classes.
class label_index
{
public:
    explicit label_index(const std::vector<std::string>& classes);

    /*!
     * The class that is spelt so, or else the only one with that key, or else -1.
     * A label that was stored as a `number` may also be a class's position.
     */
    int find(const std::string& label, bool number = false) const;

private:
    std::map<std::string, int> d_exact, d_keys;
    int d_count;
};

//! The position of a label among `classes`, in any spelling. `what` names it in the
//! error.
int choose_label(const std::string& what,
                 const std::string& label,
                 const std::vector<std::string>& classes);

//! The renamings that a user asks for, each as FROM=TO.
class label_map
{
public:
    explicit label_map(const std::vector<std::string>& pairs);

    //! Empty if the label is to be taken off.
    std::string rename(const std::string& label);
    //! Each FROM that rename() has not met.
    std::vector<std::string> unused() const;

private:
    std::vector<std::string> d_from, d_to;
    std::vector<bool> d_used;
    label_index d_index;
};

} // namespace gr::amc
