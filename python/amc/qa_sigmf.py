# SPDX-License-Identifier: GPL-3.0-or-later
"""The SigMF reader, against NumPy and sigmf-python."""

import itertools
import tarfile

import numpy as np
from gnuradio import gr_unittest
from qa import oracles
from qa.saved import (
    Case,
    X,
    core,
    labelled,
    needs_sigmf,
    opened,
    quantised,
    saved,
    sigmf_pair,
    truth,
)
from qa.support import gaussian, scratch

SIGMF_TYPES = [
    (f"{kind}{bits}{suffix}", f"{order}{kind}{bits // 8}")
    for kind, bits in [*itertools.product("iu", (8, 16, 32)), ("f", 32), ("f", 64)]
    for suffix, order in ([("", "|")] if bits == 8 else [("_le", "<"), ("_be", ">")])
]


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


if __name__ == "__main__":
    gr_unittest.main()
