# SPDX-License-Identifier: GPL-3.0-or-later
"""The tuner alone, on signals that NumPy makes at known places."""

import numpy as np
import pmt
from gnuradio import amc, gr_unittest
from qa import plain_signals as made
from qa.support import gaussian, samples_of, tag, tags_of, through


def signal_frames(x, **options):
    frames, origins = amc.tune(x, **options)
    kept = origins["found"] == "signal"
    return frames[kept], {name: row[kept] for name, row in origins.items()}


class Finding(gr_unittest.TestCase):
    def assert_found(self, origins, centre, spacing, within=0.02):
        self.assertGreater(len(origins["centre"]), 0)
        error = (np.median(origins["centre"]) - centre + 0.5) % 1 - 0.5
        self.assertLess(abs(error) * spacing, within)
        self.assertAlmostEqual(np.median(origins["symbol_rate"]) * spacing, 1, delta=2e-3)

    def assert_qpsk(self, frames, most_error=0.25):
        """Every fourth sample is a symbol, turned to lie on an axis."""
        symbols = frames[len(frames) // 2, ::4]
        nearest = np.exp(0.5j * np.pi * np.round(np.angle(symbols) / (np.pi / 2)))
        self.assertLess(np.std(symbols / abs(symbols).mean() - nearest), most_error)

    def test_any_rate_centre_and_level(self):
        random = np.random.default_rng(1)
        for spacing in (2, 2.7, 5, 13.3, 50, 333, 4000):
            centre, gain = random.uniform(-0.5, 0.5), 10 ** random.uniform(-20, 20)
            with self.subTest(spacing=spacing, centre=centre):
                x = made.psk(4, 700 if spacing > 100 else 3000, spacing, seed=2)
                frames, origins = signal_frames(gain * made.received(x, centre, 22, spacing))
                self.assert_found(origins, centre, spacing)
                self.assert_qpsk(frames)
                np.testing.assert_allclose(np.mean(abs(frames) ** 2, 1), 1, 1e-4)

    def test_it_follows_a_drift_of_many_bandwidths(self):
        x = made.psk(2, 100_000, 20)
        path = np.linspace(-0.2, 0.1, len(x))
        x = made.received(x * np.exp(2j * np.pi * np.cumsum(path)), 0, 20, 20)
        _, origins = signal_frames(x)
        true = path[origins["offset"] + origins["length"] // 2]
        self.assertLess(np.quantile(abs(origins["centre"] - true), 0.9), 0.1 / 20)
        self.assertGreater(origins["length"].sum(), 0.95 * len(x))

    def test_the_stronger_of_two_unless_the_centre_is_given(self):
        weak = made.received(made.psk(2, 2400, 25), -0.3, 300, 25) / 3
        x = made.received(made.psk(4, 6000, 10), 0.2, 25, 10) + weak
        self.assert_found(signal_frames(x)[1], 0.2, 10)
        self.assert_found(signal_frames(x, centre=-0.3)[1], -0.3, 25)
        pinned = signal_frames(x, centre=-300, bandwidth=60, symbol_rate=40, sample_rate=1000)[1]
        self.assert_found(pinned, -0.3, 25)
        np.testing.assert_allclose(pinned["bandwidth"], 0.06)

    def test_a_cheap_receivers_faults(self):
        x = made.received(made.psk(4, 3000, 16), 0.11, 25, 16)
        cases = {
            "a spike beside it": (x + 5, 0.11),
            "a spike under it": (made.received(made.psk(4, 3000, 16), 0.01, 25, 16) + 2j, 0.01),
            "real": (x.real + 0.3, 0.11),
            "real, then shifted": (made.received(x.real, 0.05, 300, 16), 0.16),
            "clipped": (np.clip(x.view(float), -0.6, 0.6).view(complex), 0.11),
            "8-bit": (np.round(3 * x), 0.11),
            "with NaN": (np.where(np.arange(len(x)) % 5000 == 7, np.nan, x), 0.11),
        }
        for name, (samples, centre) in cases.items():
            with self.subTest(name):
                frames, origins = signal_frames(samples)
                self.assert_found(origins, centre, 16)
                self.assert_qpsk(frames, 0.3)

    def test_short_bursts_in_long_silences_wherever_the_windows_end(self):
        starts = [3000, 259_000, 700_001, 1_499_000]
        x = np.zeros(1_500_000, complex)
        for seed, start in enumerate(starts):
            x[start : start + 800] = made.psk(2, 80, 10, seed)
        _, origins = signal_frames(made.received(x, -0.17, 22, 10, power=1) + 0.5)
        self.assertEqual(len(set(origins["burst"])), len(starts))
        np.testing.assert_allclose(origins["offset"], starts, atol=100)
        np.testing.assert_allclose(origins["length"], 800, atol=200)
        np.testing.assert_allclose(origins["centre"], -0.17, atol=0.003)

    def test_both_tones_of_wide_fsk_are_one_signal(self):
        for index in (1, 3, 8, 15):
            bits = np.repeat(np.random.default_rng(index).choice([-1, 1], 300), 200)
            x = np.exp(1j * np.pi * index / 200 * np.cumsum(bits))
            _, origins = signal_frames(made.received(x, 0.3, 20, 200 / index))
            self.assertTrue(1 < np.median(origins["bandwidth"]) * 200 / index < 3.5, index)

    def test_all_the_lines_of_fm_with_one_tone_are_one_signal(self):
        for index in (0.5, 1.5, 2.4, 4, 7):
            x = np.exp(1j * index * np.sin(0.02 * np.arange(60_000)))
            _, origins = signal_frames(made.received(x, -0.2, 25, 20))
            carson = 2 * (index + 1) * 0.02 / (2 * np.pi)
            self.assertTrue(0.6 < np.median(origins["bandwidth"]) / carson < 2, index)

    def test_a_signal_as_weak_as_the_noise(self):
        for spacing in (4, 11, 60):
            x = made.received(made.psk(2, 4000, spacing), 0.1, 1, spacing)
            self.assertAlmostEqual(
                np.median(signal_frames(x)[1]["centre"]), 0.1, delta=0.02 / spacing
            )

    def test_a_modulators_own_real_samples_are_baseband(self):
        self.assert_found(signal_frames(made.psk(2, 2000, 8).real)[1], 0, 8)

    def test_noise_is_no_signal_whatever_its_shape(self):
        for seed in range(40):
            found = amc.tune(made.filtered_noise(seed, 100_000))[1]["found"]
            self.assertEqual(found.tolist(), ["noise"], seed)
        _, origins = amc.tune(gaussian(1, 50_000) + np.exp(0.4j * np.arange(50_000)))
        self.assertEqual(origins["found"].tolist(), ["carrier"])
        self.assertAlmostEqual(origins["centre"][0], 0.2 / np.pi, delta=1e-5)

    def test_odd_input_gives_finite_frames(self):
        random = np.random.default_rng(5)
        for _ in range(300):
            count = int(2 ** random.uniform(0, 14))
            x = random.choice([0, 1, 1j, 3e38, 1e-40, np.nan, np.inf], random.integers(1, 9))
            x = np.resize(np.repeat(x, random.integers(1, 200)), count).astype(np.complex64)
            frames, origins = amc.tune(x)
            self.assertTrue(np.isfinite(frames).all())
            self.assertTrue((origins["offset"] >= 0).all())
            self.assertTrue((origins["offset"] + origins["length"] <= count).all())

    def test_other_models_get_their_own_samples_a_symbol(self):
        frames, origins = amc.tune(made.received(made.psk(4, 3000, 5), 0.1, 25, 5), "radioml")
        np.testing.assert_allclose(origins["length"], 128 * 5, atol=1)
        self.assert_qpsk(frames[:, ::2])

    def test_bad_options_are_named(self):
        for options, words in [
            ({"centre": 1000}, "centre is 1000.*sample_rate"),
            ({"bandwidth": 0}, "bandwidth is 0"),
            ({"symbol_rate": 9600, "sample_rate": 8000}, "symbol_rate is 9600.*8000 Hz"),
            ({"window": 100}, "window is 100"),
        ]:
            self.assertRaisesRegex(ValueError, words, amc.tune, gaussian(1, 999), **options)


class Block(gr_unittest.TestCase):
    x = made.received(made.psk(4, 5000, 12), 0.2, 25, 12).astype(np.complex64)

    def test_it_gives_the_functions_frames_however_the_stream_is_cut(self):
        frames, origins = amc.tune(self.x, window=16384)
        for most in (None, 1000, 4097):
            sink = through(amc.tuner(window=16384), self.x, most=most)
            np.testing.assert_array_equal(samples_of(sink), frames.ravel())
            tags = tags_of(sink, "tuner")
            self.assertEqual([offset for offset, _ in tags], list(range(0, frames.size, 1024)))
            self.assertEqual([one["offset"] for _, one in tags], origins["offset"].tolist())
            self.assertEqual(tags_of(sink, "frame_length"), [(0, 1024)])

    def test_tags_give_time_frequency_and_truth_across_a_retune(self):
        moment = pmt.make_tuple(pmt.from_uint64(1000), pmt.from_double(0.5))
        tags = [
            tag(0, "rx_rate", 1e4),
            tag(0, "rx_freq", 5e6),
            tag(0, "rx_time", moment),
            tag(0, "label", "QPSK"),
            tag(30_001, "rx_freq", 7e6),
        ]
        sink = through(amc.tuner(), self.x, tags)
        self.assertEqual(tags_of(sink, "label"), [(0, "QPSK")])
        for _, one in tags_of(sink, "tuner"):
            later = one["offset"] > 30_000
            self.assertEqual(one["offset"] + one["length"] > 30_001, later)
            self.assertAlmostEqual(one["frequency"], (7e6 if later else 5e6) + 2000, delta=2)
            self.assertAlmostEqual(sum(one["time"]), 1000.5 + one["offset"] / 1e4)
            self.assertAlmostEqual(one["symbol_rate"], 1e4 / 12, delta=0.5)


if __name__ == "__main__":
    gr_unittest.main()
