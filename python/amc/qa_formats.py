# SPDX-License-Identifier: GPL-3.0-or-later
"""Each format's reader, against NumPy, SciPy, h5py, pickle and sigmf-python."""

import io
import itertools
import os
import pickle
import struct
import tarfile
import wave
import zipfile

import h5py
import numpy as np
from gnuradio import amc, gr_unittest
from qa import oracles
from qa.commands import gr_amc
from qa.saved import (
    core,
    labelled,
    needs_sigmf,
    opened,
    quantised,
    saved,
    saved_with,
    sigmf_pair,
    truth,
)
from qa.support import gaussian, scratch
from scipy.io import wavfile

# Whole 128ths, which every type holds exactly.
X = (np.round(gaussian(1, 4096) * 30) / 128).astype(np.complex64)
ROWS = X.reshape(16, 256)
PAIRS = ROWS.view(np.float32).reshape(16, 256, 2)
SIGMF_TYPES = [
    (f"{kind}{bits}{suffix}", f"{order}{kind}{bits // 8}")
    for kind, bits in [*itertools.product("iu", (8, 16, 32)), ("f", 32), ("f", 64)]
    for suffix, order in ([("", "|")] if bits == 8 else [("_le", "<"), ("_be", ">")])
]


def wav(values, name="a.wav"):
    return saved_with(wavfile.write, name, 48000, values)


def hdf5(**arrays):
    with h5py.File(path := scratch("a.h5"), "w") as file:
        file.update(arrays)
    return path


class Case(gr_unittest.TestCase):
    def reads(self, path, expected=X, warning=None, **options):
        data = opened(path, **options)
        np.testing.assert_array_equal(data.samples(), expected, path.name)
        for first, count in np.random.default_rng(1).integers(len(expected), size=(5, 2)):
            np.testing.assert_array_equal(data.samples(0, first, count), expected[first:][:count])
        self.assertRegex("".join(data.warnings), warning or "^$")
        return data

    def refuses(self, path, cause, **options):
        with self.assertRaisesRegex(ValueError, cause) as caught:
            opened(path, **options)
        self.assertIn(path.name, str(caught.exception))


class Raw(Case):
    def test_each_suffix(self):
        for dtype, suffixes in {
            "f4": "cf32 FC32 cfile complex",
            "f8": "cf64",
            "i2": "cs16 sc16 Complex32S cs16.bin",
            "u2": "complex32u",
            "i1": "cs8 sc8 complex16s",
            "u1": "CU8 complex16u",
        }.items():
            for suffix in suffixes.split():
                self.reads(saved(f"my cäpture.{suffix}", quantised(X, dtype)))

    def test_names_give_rate_and_frequency(self):
        for name, dtype, rate, frequency in (
            ("gqrx_20240102_030405_433920000_1800000_fc.raw", "f4", 1.8e6, 433.92e6),
            ("g001_433.92M_250k.cu8", "u1", 250e3, 433.92e6),
            ("RTL-SDR-20240102_030405-433_920MHz-1MSps-2MHz.complex16s", "i1", 1e6, 433.92e6),
        ):
            entry = self.reads(saved(name, quantised(X, dtype)))[0]
            self.assertEqual(
                (entry["sample_rate"], entry["captures"][0]["frequency"]), (rate, frequency)
            )
        self.assertIsNone(opened(saved("first_100k.cf32", X))[0]["sample_rate"])

    def test_a_doubtful_type_is_never_taken_silently(self):
        self.reads(saved("a.iq", X), warning="read as cf32.*--sample-type")
        kinds = {"u1": "cu8", "i1": "cs8", "i2": "cs16", "f8": "cf64"}
        noise = gaussian(2, 4096)
        signals = [*(noise * g for g in (0.01, 0.1, 1)), noise.real / 4, 0.9 * noise / abs(noise)]
        for (dtype, name), samples, suffix in itertools.product(
            kinds.items(), signals, (".bin", ".cfile")
        ):
            path = saved("a" + suffix, quantised(samples.astype(np.complex64), dtype))
            with self.subTest(name):
                self.refuses(path, "do not look like cf32.*--sample-type")
                np.testing.assert_allclose(
                    opened(path, sample_type=name).samples().real.clip(-1, 1),
                    samples.real.clip(-1, 1),
                    atol=1 / 128,
                )
        self.refuses(saved("a.xyz", X), "'.xyz'.*--sample-type")
        self.refuses(saved("a.raw", wav(PAIRS[0]).read_bytes()), "like a .wav")
        self.assertRegex(opened(saved("a.cu8", quantised(X / 4, "i1"))).warnings[0], "signed")
        self.assertRegex(opened(saved("a.cs16", gaussian(1, 999))).warnings[0], "floating-point")
        with self.assertRaisesRegex(ValueError, "--sample-type"):
            opened(saved(os.fsdecode(b"caf\xe9.xyz"), X))
        with self.assertRaisesRegex(ValueError, "unknown sample type 'cs12'"):
            opened(saved("a.bin", X), sample_type="cs12")

    def test_floats_of_any_level_pass(self):
        for gain in (1e-12, 1, 32768, 2e9):
            self.reads(saved("a.cf32", X * gain), X * gain)

    def test_a_cut_in_mid_sample_is_reported_and_the_rest_is_read(self):
        path = saved("a.cs16", bytes(quantised(X, "i2"))[:-1])
        self.reads(path, X[:-1], "mid-sample.* 3 bytes")
        with self.assertWarnsRegex(UserWarning, "mid-sample"):
            amc.Recordings(path)

    @oracles.needs_data
    def test_real_recordings(self):
        folder = oracles.DATA / "recordings"
        for path in folder.glob("*.complex"):
            self.reads(path, np.fromfile(path, np.complex64))
        for path in folder.glob("*.wav"):
            self.reads(path, wavfile.read(path)[1] / 32768)
        path = folder / "ook_overshoot.complex16s"
        self.reads(path, (np.fromfile(path, np.int8) / 128).view(complex))


class Wav(Case):
    def test_each_depth_as_iq_and_as_one_channel(self):
        for dtype in ("u1", "i2", "i4", "f4", "f8"):
            pairs = quantised(X, dtype).reshape(-1, 2)
            self.assertEqual(self.reads(wav(pairs, "é.WAV"))[0]["sample_rate"], 48000)
            self.assertTrue(self.reads(wav(pairs[:, 0].copy()), X.real)[0]["real"])
            self.reads(wav(pairs), X.imag, channel=1)
        with wave.open(str(path := scratch("a.wav")), "wb") as file:
            file.setparams((2, 3, 48000, 0, "NONE", ""))
            file.writeframes(quantised(X, "i4").view("u1").reshape(-1, 4)[:, 1:].tobytes())
        self.reads(path)

    def test_extra_chunks_and_wrong_lengths(self):
        plain = wav(quantised(X, "i2").reshape(-1, 2)).read_bytes()
        form, data = plain[12:36], plain[36:]

        def riff(body):
            return saved("a.wav", b"RIFF" + struct.pack("<I", len(body) + 4) + b"WAVE" + body)

        extra = b"auxi" + struct.pack("<I", 5) + b"hello\0"
        self.reads(riff(extra + form + extra + data + b"LIST" + struct.pack("<I", 4) + b"INFO"))
        self.reads(saved("a.wav", plain[:-6]), X[:-2], "cut off")
        for size in (0, 400):
            self.reads(riff(form + b"data" + struct.pack("<I", size) + data[8:]), X, "all are read")
        self.reads(riff(form + b"data\xff\xff\xff\xff" + data[8:]))

    def test_refusals(self):
        self.refuses(wav(np.zeros((9, 4), np.int16)), "4 channels.*--channel")
        self.refuses(wav(PAIRS[0]), "no channel 2", channel=2)
        self.refuses(saved("a.wav", X), "not a WAV file")
        plain = wav(np.zeros(99, np.uint8)).read_bytes()
        self.refuses(saved("a.wav", plain[:20] + b"\7" + plain[21:]), "U-Law")


class SigMF(Case):
    def test_every_sample_type(self):
        for name, dtype in SIGMF_TYPES:
            values = quantised(X, dtype)
            self.reads(sigmf_pair(values, datatype="c" + name))
            self.reads(sigmf_pair(values[::2].copy(), datatype="r" + name), X.real)

    @needs_sigmf
    def test_sigmf_pythons_pairs_and_archives(self):
        import sigmf

        for name, dtype in SIGMF_TYPES:
            data = saved("a b é.sigmf-data", quantised(gaussian(2, 999) / 4, dtype))
            theirs = sigmf.SigMFFile(data_file=data, global_info=core(datatype="c" + name))
            theirs.add_annotation(100, 200, core(label="BPSK"))
            theirs.tofile(data.with_suffix(".sigmf-meta"))
            np.testing.assert_allclose(opened(data).samples(), theirs.read_samples(), atol=2e-7)
        for suffix in (".sigmf", ".sigmf.gz", ".sigmf.xz", ".sigmf.zip"):
            theirs.archive(path := scratch("é x" + suffix))
            self.reads(path, theirs.read_samples())
            self.assertEqual(truth(path, 100)[:4], [None, "BPSK", "BPSK", None])

    @oracles.needs_data
    def test_the_logo(self):
        path = oracles.DATA / "sigmf" / "sigmf_logo.sigmf-meta"
        expected = (np.fromfile(path.with_suffix(".sigmf-data"), "<i2") / 32768).view(complex)
        entry = self.reads(path, expected, "read as I and Q")[0]
        self.assertEqual((entry["samples"], entry["sample_rate"]), (288000, 48000))
        self.reads(path, expected.imag, channel=1)

    def test_files_as_people_have_them(self):
        path = sigmf_pair(X, [{**labelled(0, 4096.0, "é"), "x:y": [{"a": {}}]}], extra={"x:z": {}})
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b", ", b",\r\n"))
        for name in (path, path.with_suffix(".sigmf-data"), path.with_suffix("")):
            self.assertEqual(self.reads(name).labels, ["é"])
        path.with_suffix(".sigmf-data").rename(path.with_suffix(".SigMF-Data"))
        self.reads(path.rename(path.with_suffix(".SIGMF-META")))
        for optional, warning in ((True, None), (False, "without.*odd")):
            extension = {"name": "odd", "version": "1.0.0", "optional": optional}
            self.reads(sigmf_pair(X, extensions=[extension]), X, warning)
        self.reads(sigmf_pair(bytes(X)[:-3], [labelled(0, 4096, "a")]), X[:-1], "mid-sample")

    def test_headers_channels_and_offsets(self):
        captures = [core(sample_start=0, header_bytes=5), core(sample_start=500, header_bytes=3)]
        data = b"h" * 5 + bytes(X[:500]) + b"h" * 3 + bytes(X[500:]) + b"end"
        self.reads(sigmf_pair(data, [], captures, dataset="other.dat", trailing_bytes=3))
        two = sigmf_pair(X, num_channels=2)
        self.reads(two, X[1::2], channel=1)
        self.refuses(two, "2 channels.*--channel")
        for start in (1024, 10**6 + 1024):
            path = sigmf_pair(X, [labelled(start, 1024, "a")], offset=10**6)
            self.assertEqual(truth(path, 1024), [None, "a", None, None])
        path = sigmf_pair(X, [core(sample_start=1024, label="a")], [core(sample_start=3072)])
        self.assertEqual(truth(path, 1024), [None, "a", "a", None])

    def test_an_archive_of_several(self):
        with tarfile.open(path := scratch("two.SigMF"), "w") as archive:
            for name, samples in (("a", X), ("b" * 120, -X)):
                archive.add(sigmf_pair(samples, name=f"{name}.sigmf-meta").parent, name)
        np.testing.assert_array_equal(self.reads(path).samples(1), -X)
        self.refuses(saved("a.sigmf", path.read_bytes()[:9000]), "cut off")

    def test_refusals(self):
        odd = sigmf_pair(X, datatype="cf16_le")
        self.refuses(odd, "'cf16_le'.*--sample-type")
        self.reads(odd, sample_type="cf32")
        short = sigmf_pair(X, [labelled(0, 8192, "a")])
        self.refuses(short, "describes 8192 samples.*has 4096.*--partial.*--sample-type")
        self.reads(short, X, "describes 8192", partial=True)
        self.refuses(sigmf_pair(quantised(X, "i2")), "do not look like cf32")
        self.refuses(sigmf_pair(X, [labelled(-1, 1, "a")]), "core:sample_start is -1")
        self.refuses(sigmf_pair(X, sample_rate="fast"), "core:sample_rate")
        self.refuses(saved("a.sigmf-data", X), "is missing.*--sample-type")
        for text, cause in {
            '{"global": {': "not JSON",
            "[]": "no 'global'",
            '{"global": {"core:datatype": "cu8"}}': "a.sigmf-data, are missing",
            '{"global": {"core:dataset": "../a"}}': "not the name of a file beside it",
            '{"global": {"x:y": ' + "[" * 10**5: "nested",
        }.items():
            self.refuses(saved("a.sigmf-meta", text.encode()), cause)


class Arrays(Case):
    def test_each_layout_type_and_order(self):
        planar = PAIRS.transpose(0, 2, 1)
        streams = [X, X[:, None], PAIRS.reshape(-1, 2), PAIRS.reshape(-1, 2).T]
        frames = [ROWS, PAIRS, planar, planar[:, None], PAIRS[:, None], planar[..., None]]
        for i, values in enumerate(streams + frames):
            types = ["c8", ">c16"] if values.dtype.kind == "c" else ["f2", ">f4", "f8", "i2"]
            for dtype, order in itertools.product(types, "CF"):
                stored = (values * (32768 if dtype == "i2" else 1)).astype(dtype, order=order)
                for path in (
                    saved_with(np.save, "a.NPY", stored),
                    saved_with(np.savez, "a.npz", stored),
                    saved_with(np.savez_compressed, "a.npz", anything=stored),
                    *([hdf5(X=stored)] if dtype != "i2" else []),
                ):
                    self.assertEqual(self.reads(path)[0]["frame_length"], 256 * (i >= 4))

    def test_long_streams_of_i_and_then_q(self):
        long = gaussian(3, 2**21 + 5)
        for order in "CF":
            stored = np.array([long.real, long.imag], order=order)
            self.reads(saved_with(np.save, "a.npy", stored), long)

    def test_label_arrays(self):
        names, numbers = np.array(["8PSK", "é", "FM"]), np.arange(16) % 3
        expected = list(names[numbers])
        encoded = np.char.encode(names, "utf-8")
        for arrays in (
            {"y": names[numbers]},
            {"labels": encoded[numbers]},
            {"Y": numbers[:, None], "classes": names.astype(">U4")},
            {"Y": np.asfortranarray(np.eye(3, dtype=bool)[numbers]), "class_names": names},
        ):
            path = saved_with(np.savez, "a.npz", X=ROWS, **arrays)
            self.assertEqual(truth(path, 256), expected)
        for stored in (encoded, names.astype(h5py.string_dtype())):
            self.assertEqual(truth(hdf5(X=ROWS, Y=stored[numbers]), 256), expected)
        path = hdf5(**{"g/s": ROWS, "g/k": numbers, "classes": encoded})
        self.assertEqual(truth(path, 256, samples_key="g/s", label_key="g/k"), expected)
        apart = saved_with(np.save, "y.npy", names[numbers])
        self.assertEqual(truth(saved_with(np.save, "x.npy", ROWS), 256, label_file=apart), expected)
        self.assertEqual(truth(saved_with(np.savez, "a.npz", iq=X, label="FM"), 2048), ["FM"] * 2)

    def test_doubts_and_refusals(self):
        def npz(**arrays):
            return saved_with(np.savez, "a.npz", **arrays)

        flat = saved_with(np.save, "a.npy", PAIRS.ravel())
        self.reads(flat, PAIRS.ravel(), "one real channel")
        self.reads(flat, sample_type="cf32")
        whole = saved_with(np.save, "a.npy", ROWS).read_bytes()
        self.reads(saved("a.npy", whole[:-9]), X[:-256], "of 16 rows, 15")
        self.reads(npz(X=ROWS, kind=np.arange(16)), X, "kind.*--label-key")
        self.refuses(npz(a=ROWS, b=ROWS), r"\(a, b\).*--samples-key")
        self.refuses(npz(X=ROWS.real), r"shape \[16, 256\]")
        self.refuses(npz(X=ROWS, y=np.arange(15)), "16 frames")
        self.refuses(npz(X=ROWS, y=np.full(16, 0.5)), "not a class")
        self.refuses(npz(X=ROWS, y=np.full(16, "FM", object)), "Python objects.*astype")
        self.refuses(saved("a.npy", X), "tofile")

    @oracles.needs_data
    def test_excerpts_of_radioml(self):
        path = oracles.DATA / "radioml-excerpts" / "rml2018_frames_1024.npz"
        arrays = np.load(path)
        self.reads(path, arrays["X"].view(np.complex64).ravel(), "numbers")
        self.assertEqual(truth(path, 1024), [str(c) if c >= 0 else None for c in arrays["cls"]])


class Python2Pickler(pickle._Pickler):
    """Writes bytes and text as Python 2 wrote its strings."""

    def save_string(self, value):
        raw = value.encode() if isinstance(value, str) else value
        if self.proto == 0:
            self.write(b"S" + repr(raw)[1:].encode() + b"\n")
        else:
            self.write(b"T" + struct.pack("<I", len(raw)) + raw)
        self.memoize(value)

    dispatch = {**pickle._Pickler.dispatch, bytes: save_string, str: save_string}


class Pickle(Case):
    SAMPLES = gaussian(4, 4, 3, 128)
    KEYS = [("8PSK", -20), ("8PSK", 18), (np.str_("QAM16"), np.int64(-2)), ("WBFM", 0.0)]
    ENTRIES = {
        key: np.stack([part.real, part.imag], 1)
        for key, part in zip(KEYS[::-1], SAMPLES[::-1], strict=True)
    }

    def test_each_protocol_of_python_2_and_3(self):
        writers = [(pickle.Pickler, p) for p in range(6)] + [(Python2Pickler, p) for p in (0, 2)]
        for pickler, protocol in writers:
            pickler(file := io.BytesIO(), protocol).dump(self.ENTRIES)
            data = self.reads(saved("RML2016.10a_dict.pkl", file.getvalue()), self.SAMPLES.ravel())
            places = data.frames(128).describe([0, 3, 6, 9])
            found = zip(places["label"], places["snr_label"], strict=True)
            self.assertEqual([(data.labels[i], snr) for i, snr in found], self.KEYS)

    def test_nothing_is_run(self):
        folder = scratch("made")

        class Call:
            def __reduce__(self):
                return os.mkdir, (str(folder),)

        for protocol in (0, 4):
            path = saved("a.pkl", pickle.dumps({("FM", 0): Call()}, protocol))
            self.refuses(path, "would run .*mkdir")
        self.assertFalse(folder.exists())
        for other in ([1], {"X": ROWS}, {("FM", 0): 1}):
            self.refuses(saved("a.pkl", pickle.dumps(other)), "RadioML 2016")


class AllFormats(Case):
    def test_the_same_signal_gives_the_same_decisions(self):
        frames, _ = amc.generate(per_class=5, classes=["BPSK", "OOK", "GMSK", "FM"], snr_db=25)
        frames = frames / np.float32(8)
        names, counts = np.unique(amc.Model().logits(frames).argmax(1), return_counts=True)
        expected = {amc.profile_labels()[i]: n for i, n in zip(names, counts, strict=True)}
        planar = np.stack([frames.real, frames.imag], 1)
        for path in (
            saved("a.cf32", frames),
            saved("a.cs16", quantised(frames, "i2")),
            saved("a.cs8", quantised(frames, "i1")),
            saved("a.cu8", quantised(frames, "u1")),
            sigmf_pair(quantised(frames, ">i2"), datatype="ci16_be"),
            wav(quantised(frames, "i2").reshape(-1, 2)),
            saved_with(np.save, "a.npy", frames),
            saved_with(np.savez, "a.npz", X=planar),
            hdf5(X=planar),
            saved("a.pkl", pickle.dumps({("FM", 0): planar})),
        ):
            self.assertEqual(gr_amc("classify", path)["counts"], expected, path.name)

    def test_damage_gives_a_message_or_samples_and_never_a_crash(self):
        small = ROWS[:4, :8]
        pair = sigmf_pair(small.copy(), [labelled(0, 9, "a")], [core(header_bytes=8)], offset=0)
        with zipfile.ZipFile(archive := scratch("a.sigmf.zip"), "w") as file:
            for part in pair.parent.iterdir():
                file.write(part, part.name)
        random, refused = np.random.default_rng(5), 0
        for path in (
            pair,
            archive,
            wav(PAIRS[0, :8]),
            saved_with(np.save, "a.npy", small.T),
            saved_with(np.savez, "a.npz", X=small, y=list("abcd")),
            *(saved("a.pkl", pickle.dumps({("a", 1): small}, p)) for p in (0, 2, 5)),
        ):
            whole = path.read_bytes()
            for turn in range(200):
                damaged = np.frombuffer(whole, np.uint8).copy()
                damaged[random.integers(len(whole), size=2)] = random.choice(damaged, 2)
                path.write_bytes(damaged[: random.integers(len(whole))] if turn < 30 else damaged)
                try:
                    self.assertLessEqual(len(opened(path).samples()), len(whole))
                except ValueError:
                    refused += 1
        self.assertGreater(refused, 400)


if __name__ == "__main__":
    gr_unittest.main()
