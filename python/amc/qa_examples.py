# SPDX-License-Identifier: GPL-3.0-or-later
"""The examples, and the blocks' Companion definitions."""

import os
import re
import runpy
import subprocess
import sys

import yaml
from gnuradio import amc, gr, gr_unittest
from gnuradio.grc.core.platform import Platform
from qa import oracles
from qa.saved import saved
from qa.support import ROOT, gaussian, scratch

EXAMPLES = ROOT / "examples"
os.environ["GRC_BLOCKS_PATH"] = str(ROOT / "grc")
os.environ["QT_QPA_PLATFORM"] = "offscreen"
TABLES = {
    "channel": ["channel"],
    "classifier_sink": ["classifier", "model"],
    "perturbation": ["attack", "model"],
    "recording_source": ["playback", "reading", "selection"],
    "robustness_probe": ["probe", "model"],
    "signal_source": ["signal"],
}


class Examples(gr_unittest.TestCase):
    def test_the_demonstration_fools_the_classifier_where_noise_does_not(self):
        text = subprocess.check_output(
            [sys.executable, EXAMPLES / "demo.py", "--frames", "48"], text=True
        )
        clean, attacked, noisy = map(float, re.findall(r"([\d.]+)%", text))
        self.assertTrue(clean > 85 and attacked < 30 and noisy > clean - 15, text)
        self.assertRegex(text, r"power +-\d\d\.\d dB\nframes a second")

    @oracles.needs_data
    def test_a_real_satellite_reads_as_bpsk_and_can_be_fooled(self):
        result = runpy.run_path(EXAMPLES / "satellite.py")["measure"](
            str(oracles.DATA / "recordings" / "picsat_9k6.wav")
        )
        self.assertGreater(result["counts"]["BPSK"], result["frames"] / 2)
        self.assertGreater(
            result["confusion"]["clean"][3][3] - result["confusion"]["attacked"][3][3],
            result["counts"]["BPSK"] / 2,
        )
        self.assertLess(result["median_psr_db"], -10)

    def test_the_qt_example_compiles_and_runs(self):
        folder = scratch("x").parent
        subprocess.run(["grcc", "-o", folder, EXAMPLES / "live_attack.grc"], check=True)
        drive = """
from PyQt5 import Qt
from live_attack import live_attack
app = Qt.QApplication([])
flowgraph = live_attack()
flowgraph.set_modulation("16QAM"), flowgraph.set_snr_db(25)
flowgraph.set_budget_db(-15), flowgraph.set_margin_db(1)
flowgraph.start()
while sum(flowgraph.attacked.counts().values()) < 10:
    app.processEvents()
flowgraph.stop(), flowgraph.wait()
assert flowgraph.clean.counts()["16QAM"] >= 7 and flowgraph.attacked.counts().get("16QAM", 0) <= 3
"""
        subprocess.run([sys.executable, "-c", drive], cwd=folder, check=True, timeout=60)


class Companion(gr_unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.platform = Platform(version=gr.version(), prefs=gr.prefs(), install_prefix=gr.prefix())
        cls.platform.build_library()

    def test_each_block_works_with_each_choice_and_callback(self):
        recording = saved('it\'s a \\ "cäpture".cf32', gaussian(1, 99))
        for name in TABLES:
            definition = yaml.safe_load((ROOT / "grc" / f"amc_{name}.block.yml").read_text())
            choices = [
                (p["id"], o)
                for p in definition["parameters"]
                for o in p.get("options", [])
                if o != "cuda"
            ]
            for key, value in [
                ("comment", ""),
                *choices,
                *([("noise_power", "0.1")] if name == "channel" else []),
            ]:
                with self.subTest(name, key=key, value=value):
                    flowgraph = self.platform.make_flow_graph()
                    block = flowgraph.new_block(f"amc_{name}")
                    block.params["id"].set_value("block")
                    block.params[key].set_value(value)
                    if "path" in block.params:
                        block.params["path"].set_value(str(recording))
                    flowgraph.rewrite()
                    block.validate()
                    self.assertEqual(
                        [m for _, m in block.iter_error_messages() if "not connected" not in m], []
                    )
                    made = eval(block.templates.render("make"))
                    self.assertEqual(made.name(), name)
                    for callback in block.templates.render("callbacks"):
                        if callback:
                            eval(f"made.{callback}")

    def test_defaults_are_the_librarys(self):
        for name, tables in TABLES.items():
            flowgraph = self.platform.make_flow_graph()
            block = flowgraph.new_block(f"amc_{name}")
            flowgraph.rewrite()
            for key, _, default, _ in (option for table in tables for option in amc.OPTIONS[table]):
                if key in block.params and default not in (None, []):
                    self.assertEqual(block.params[key].get_evaluated(), default, key)


if __name__ == "__main__":
    gr_unittest.main()
