// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

// For the bindings that 'gr_modtool add' writes: DOC(gr, amc, name[, member[, overload]])
// stands for a string that docstrings/NAME_pydoc_template.h defines.
#define AMC_DOC_3(a, b, c) __doc_##a##_##b##_##c
#define AMC_DOC_4(a, b, c, d) AMC_DOC_3(a, b, c##_##d)
#define AMC_DOC_5(a, b, c, d, e) AMC_DOC_3(a, b, c##_##d##_##e)
#define AMC_DOC_PICK(a, b, c, d, e, chosen, ...) chosen
#define DOC(...) AMC_DOC_PICK(__VA_ARGS__, AMC_DOC_5, AMC_DOC_4, AMC_DOC_3, )(__VA_ARGS__)
