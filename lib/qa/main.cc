// SPDX-License-Identifier: GPL-3.0-or-later
#include <cppunit/extensions/TestFactoryRegistry.h>
#include <cppunit/ui/text/TestRunner.h>

#include <iostream>

//! Runs the suite that the argument names, or all of them.
int main(int count, char** arguments)
try {
    CppUnit::TextUi::TestRunner runner;
    runner.addTest(CppUnit::TestFactoryRegistry::getRegistry().makeTest());
    return runner.run(count > 1 ? arguments[1] : "") ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
}
